"""Approvals in a run: what an agent or a server asks, and how the case answers."""

from typing import Any

from pydantic import Field

from dockline.formats.base import ConfigModel, Name
from dockline.text.values import is_subset


class CaseApproval(ConfigModel):
    """The answer to a request to approve a call. A grant answers one request, and a denial also its repeats."""

    tool: Name
    grant: bool
    arguments: dict[str, Any] = Field(default_factory=dict, description="A subset of the call's arguments.")
    answer: Any = Field(None, description="What to send in place of a plain yes or no, such as a form's fields.")
    required: bool = Field(True, description="Whether the case fails if this approval is never asked for.")

    def is_about(self, tool: str, arguments: Any) -> bool:
        return self.tool == tool and (not self.arguments or is_subset(self.arguments, arguments))
