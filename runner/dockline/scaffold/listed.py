"""A tool as a server listed it, with what can be guessed from that."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dockline.formats.tools import ToolSpec
from dockline.generate import names
from dockline.generate.loadable import loadable
from dockline.text.schemas import subschemas


@dataclass(eq=False)
class ListedTool:
    spec: ToolSpec

    def __post_init__(self) -> None:
        self.name = self.spec.name
        self.schema, self.repairs = loadable(self.spec.schema)
        self.is_write = self.spec.read_only is not True

    @property
    def may_change_data(self) -> bool:
        """Whether a probe must treat the tool as a write. The server's hint can be wrong, so the name counts too."""
        if self.spec.read_only is None:
            return not names.suggests_a_read(self.name)
        return self.is_write or names.suggests_a_change(self.name)

    @property
    def only_adds(self) -> bool:
        return self.may_change_data and names.suggests_creation(self.name)

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """Each field at any depth, with its schema."""
        return _fields(self.schema)

    @cached_property
    def results(self) -> dict[str, Any]:
        return _fields((self.spec.raw or {}).get("outputSchema"))


def _fields(schema: Any) -> dict[str, Any]:
    declared = [part["properties"] for _, part in subschemas(schema) if isinstance(part.get("properties"), dict)]
    return {name: field for properties in declared for name, field in properties.items() if name}
