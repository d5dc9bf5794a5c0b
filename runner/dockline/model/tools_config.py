"""The suite's `tools`: the service that a run calls."""

from pydantic import Field

from dockline.model.base import Authored, Name


class ToolsConfig(Authored):
    mock: Name = Field(description="The YAML file that describes the mock service.")

    @property
    def cases_can_overlap(self) -> bool:
        return True
