"""Who a record belongs to by the policy."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from dockline.formats.identity import Identity
from dockline.formats.policy import Policy
from dockline.generate.results import as_object
from dockline.text.values import as_text, is_leaf

Row = dict[str, Any]


@dataclass(frozen=True)
class Boundary:
    """Separates tenants or, with an `attribute`, owners. `fields` name a record's holder: its tenant or its owner."""

    fields: list[str]
    except_roles: list[str]
    attribute: str | None = None

    def value_of(self, identity: Identity) -> Any:
        return (identity.attributes or {}).get(self.attribute) if self.attribute else identity.tenant

    def own(self, identity: Identity | None) -> list[str]:
        """The holders whose records are this caller's. It is empty for a caller who is exempt."""
        if identity is None or identity.has_any(self.except_roles):
            return []
        value = self.value_of(identity)
        return [as_text(each) for each in (value if isinstance(value, list) else [value]) if each is not None]

    def holder(self, row: Row) -> str | None:
        return next((as_text(row[name]) for name in self.fields if is_leaf(row.get(name, []))), None)

    def excludes(self, identity: Identity | None, row: Row) -> bool:
        own = self.own(identity)
        return bool(own) and self.holder(row) not in (None, *own)


def boundaries(policy: Policy) -> list[Boundary]:
    """The tenants' boundary, which has no fields in a policy without `tenancy`, and then the owners'."""
    tenancy = Boundary(policy.tenancy.fields, policy.tenancy.except_roles) if policy.tenancy else Boundary([], [])
    return [tenancy, *(Boundary(each.fields, each.except_roles, each.attribute) for each in policy.ownership)]


def holder_fields(among: Iterable[Boundary]) -> list[str]:
    return [name for boundary in among for name in boundary.fields]


def holders_of(identity: Identity, policy: Policy) -> Row:
    """The value that each tenancy and ownership field has in this caller's own records."""
    fields = {name: boundary.value_of(identity) for boundary in boundaries(policy) for name in boundary.fields}
    return {name: value for name, value in fields.items() if value is not None and is_leaf(value)}


def filled(shape: Any, row: Row) -> Any:
    """A result shaped like `shape`, with the row's values in the fields that they share."""
    shape = as_object(shape)
    if isinstance(shape, dict):
        return {key: row[key] if key in row else filled(member, row) for key, member in shape.items()}
    return [filled(member, row) for member in shape[:1]] if isinstance(shape, list) else shape
