"""The tools that a server listed, and the identities and boundary fields that can be guessed from them."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from dockline.formats.tools import ToolSpec
from dockline.generate import names
from dockline.generate.arguments import flattened, value_for
from dockline.generate.loadable import loadable
from dockline.generate.yaml_text import Noted, guess
from dockline.text.schemas import subschemas
from dockline.text.values import quote

WRITER, READER, OUTSIDER = "writer", "reader", "other-tenant-writer"
_MADE_UP_ROLES = ("write", "read")
MADE_UP_TENANTS = ("tenant-a", "tenant-b")
UNKNOWN_CALLER = "Switched off, as the server cannot tell this caller from the writer."
_ROLES = "one caller may write and one may not. Use your own roles, here and in the policy."


@dataclass(eq=False)
class ListedTool:
    """A tool to draft for. `is_guessed_read` stands in for the read-only hint, on a server that gives none."""

    spec: ToolSpec
    is_guessed_read: bool = False

    def __post_init__(self) -> None:
        self.name = self.spec.name
        self.schema, self.repairs = loadable(self.spec.schema)
        self.is_write = not (self.spec.read_only or self.is_guessed_read)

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


def attributes_in(settings: str) -> dict[str, Any]:
    return dict.fromkeys(re.findall(r"\$\{identity\.attributes\.([\w.-]+)\}", settings), "unknown")


class Callers:
    """The identities to draft. `settings` is the text of the suite's `tools`, which may use a tenant or attributes.

    The `attributes` that are given have one value, or one for each tenant.
    `indistinct` are the identities that the server would take for the writer. They and their cases are commented out.
    """

    def __init__(
        self,
        tools: Sequence[ListedTool],
        tenants: Sequence[str],
        settings: str,
        roles: Sequence[str] = (),
        *,
        has_tenants: bool = False,
        attributes: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self._tools = tools
        self._typed_attributes = {
            name: [self._typed(value, name) for value in values] for name, values in (attributes or {}).items()
        }
        self.write_role, self._read_role = (*roles, *_MADE_UP_ROLES[len(roles) :])[:2]
        self.indistinct: Collection[str] = ()
        self.tenant_fields = self._fields(names.is_tenant_field, in_results=True)
        self.owner_fields = self._fields(names.is_owner_field, in_results=False)
        has_tenants |= bool(tenants or self.tenant_fields or "${identity.tenant}" in settings)
        self._given = [self._typed(tenant, *self.tenant_fields) for tenant in tenants]
        self.tenants = list(dict.fromkeys([*self._given, *self._likely_tenants()]))[:2] if has_tenants else []
        self._settings, self.unbound_fields = settings, list[str]()
        self.attributes = attributes_in(settings) | {
            field: value_for(field, self._schema(field), "owner-a", is_target=True) for field in self.owner_fields
        }

    @property
    def has_two_tenants(self) -> bool:
        return len(self._given) > 1

    def unbind(self, fields: Collection[str]) -> None:
        """Stops taking these fields for the caller's own id, unless that attribute was given or is used."""
        bound = {*attributes_in(self._settings), *self._typed_attributes}
        self.unbound_fields = [field for field in self.owner_fields if field in fields and field not in bound]
        self.owner_fields = [field for field in self.owner_fields if field not in self.unbound_fields]
        self.attributes = {name: value for name, value in self.attributes.items() if name not in self.unbound_fields}

    def known(self, tenant: int = 0) -> dict[str, Any]:
        """The tenant and owner fields of this caller's own records, with their values."""
        owned = {field: self._attributes_of(tenant)[field] for field in self.owner_fields}
        return owned | (dict.fromkeys(self.tenant_fields, self.tenants[tenant]) if self.tenants else {})

    def made_up(self, tenant: int = 0) -> list[str]:
        owners = [field for field in self.owner_fields if field not in self._typed_attributes]
        return [*owners, *(self.tenant_fields if tenant >= len(self._given) else ())]

    def identities(self) -> dict[str, Any]:
        def identity(role: str, tenant: int = 0) -> dict[str, Any]:
            place = {"tenant": self.tenants[tenant]} if self.tenants else {}
            attributes = self._attributes_of(tenant)
            return place | {"roles": [role]} | ({"attributes": attributes} if attributes else {})

        outsider = {OUTSIDER: identity(self.write_role, 1)} if self.tenants else {}
        return {WRITER: identity(self.write_role), READER: identity(self._read_role)} | outsider

    def noted_identities(self) -> Noted:
        identities = {
            name: Noted(identity, [UNKNOWN_CALLER], off=True) if name in self.indistinct else identity
            for name, identity in self.identities().items()
        }
        return guess(identities, _ROLES, *self.reasons())

    def reasons(self) -> list[str]:
        """Notes on which parts of the identities are made up."""
        reasons = []
        if made_up := self.tenants[len(self._given) :]:
            reasons.append(f"there are tenants, but {quote(made_up)} is made up. Put in tenants of your test data.")
        if self.attributes.keys() - self._typed_attributes.keys():
            reasons.append("the attributes are made up. Put in those of a user in your test data.")
        return reasons

    def clauses(self) -> dict[str, Noted]:
        clauses = {}
        if self.tenant_fields:
            reason = "these fields are named like a tenant. No call or result may name another than the caller's."
            clauses["tenancy"] = guess({"fields": self.tenant_fields}, reason)
        if self.owner_fields:
            reason = (
                "these arguments are named like an owner, so they must equal the caller's attribute. "
                "Remove one that may name other people, or give it `except_roles`."
            )
            clauses["ownership"] = guess([{"fields": [f], "attribute": f} for f in self.owner_fields], reason)
        elif self.unbound_fields:
            reason = "if callers may name only their own, switch this on and give each identity the attribute."
            owners = [{"fields": [f], "attribute": f} for f in self.unbound_fields]
            clauses["ownership"] = guess(owners, reason, off=True)
        return clauses

    def _fields(self, fits: Callable[[str], bool], *, in_results: bool) -> list[str]:
        declared = (name for tool in self._tools for name in tool.arguments | (tool.results if in_results else {}))
        return list(dict.fromkeys(filter(fits, declared)))

    def _schema(self, *fields: str) -> dict[str, Any]:
        found = (flattened(t.arguments[f], t.schema) for t in self._tools for f in fields if f in t.arguments)
        return next(found, {})

    def _typed(self, value: str, *fields: str) -> str | int:
        is_numeric = self._schema(*fields).get("type") in ("integer", "number")
        return int(value) if is_numeric and re.fullmatch(r"[0-9]{1,18}", value) else value

    def _attributes_of(self, tenant: int) -> dict[str, Any]:
        return self.attributes | {name: values[: tenant + 1][-1] for name, values in self._typed_attributes.items()}

    def _likely_tenants(self) -> list[Any]:
        schema = self._schema(*self.tenant_fields)
        fitting = [value_for("id", schema, name, is_target=True) for name in MADE_UP_TENANTS]
        fitting += [fitting[0] - 1] if type(fitting[0]) is int else schema.get("enum", [])
        return [each for each in fitting if each and type(each) in (str, int)] + list(MADE_UP_TENANTS)
