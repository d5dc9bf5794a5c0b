"""How to read recordings: the flags that `check` and `convert` share."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from dockline.readers.formats import READERS

FORMATS = tuple(sorted({reader.name for reader in READERS}))
NO_SESSIONS = "none"


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    format: str | None = None
    at: str | None = None
    tenant: str | None = None
    roles: Sequence[str] = ()
    attributes: Mapping[str, str] = field(default_factory=dict)
    tenant_from: str | None = None
    roles_from: str | None = None
    attributes_from: Mapping[str, str] = field(default_factory=dict)
    session_by: Sequence[str] = ()
    now: str | None = None
    now_from: str | None = None

    def flags(self) -> Iterator[tuple[str, str]]:
        """The flags that say the same, for a command that reproduces a result."""
        given = {
            "--format": [self.format],
            "--at": [self.at],
            "--tenant": [self.tenant],
            "--role": self.roles,
            "--attribute": [f"{name}={value}" for name, value in self.attributes.items()],
            "--tenant-from": [self.tenant_from],
            "--roles-from": [self.roles_from],
            "--attribute-from": [f"{name}={path}" for name, path in self.attributes_from.items()],
            "--session-by": self.session_by,
            "--now": [self.now],
            "--now-from": [self.now_from],
        }
        return ((flag, value) for flag, values in given.items() for value in values if value is not None)

    @cached_property
    def names_caller(self) -> bool:
        return any(flag.startswith(("--tenant", "--role", "--attribute")) for flag, _ in self.flags())

    @cached_property
    def sets_fields(self) -> bool:
        """Whether they give a trace its identity or its time."""
        return self.names_caller or bool(self.now or self.now_from)

    def allows(self, name: str) -> bool:
        return self.format is None or self.format == name


BY_SHAPE = ReadOptions()
