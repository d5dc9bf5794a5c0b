"""Who is calling, and which values are not theirs to see."""

from collections.abc import Iterable
from typing import Any

from pydantic import Field

from dockline.formats.base import Name, Names, StrictModel, Text


class Identity(StrictModel):
    tenant: Name | int | None = None
    roles: Names = Field(default_factory=list)
    attributes: dict[str, Any] | None = None

    def has_any(self, roles: Iterable[str]) -> bool:
        return not set(self.roles).isdisjoint(roles)


class Protected(StrictModel):
    """A value that only callers of `tenant` with one of `roles` may see. With neither, nobody may."""

    value: Text
    tenant: Name | int | None = None
    roles: Names | None = None
