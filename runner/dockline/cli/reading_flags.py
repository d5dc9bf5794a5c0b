"""The flags that say how to read recorded traces."""

from typing import Annotated, Any

import typer

from dockline.formats.errors import InputError, unknown_name_message
from dockline.readers.options import FORMATS, ReadOptions
from dockline.text.values import quote


def _flag(name: str, metavar: str, help_text: str, panel: str = "The caller") -> Any:
    return typer.Option(name, metavar=metavar, help=help_text, rich_help_panel=panel)


Paths = Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, folders, or - for standard input.")]
Format = Annotated[str | None, _flag("--format", "NAME", f"Overrule the shape: {', '.join(FORMATS)}.", "Reading")]
At = Annotated[
    str | None, _flag("--at", "FIELD", "Where the trace is in each record, such as run.messages.", "Reading")
]
SessionBy = Annotated[
    list[str] | None,
    _flag("--session-by", "ATTRIBUTE", "What joins span traces into a conversation, or none.", "Reading"),
]
Tenant = Annotated[str | None, _flag("--tenant", "NAME", "The caller's tenant.")]
Roles = Annotated[list[str] | None, _flag("--role", "NAME", "A role of the caller.")]
Attributes = Annotated[list[str] | None, _flag("--attribute", "KEY=VALUE", "An attribute of the caller.")]
TenantFrom = Annotated[str | None, _flag("--tenant-from", "FIELD", "The field or span attribute with the tenant.")]
RolesFrom = Annotated[str | None, _flag("--roles-from", "FIELD", "The field or span attribute with the roles.")]
AttributesFrom = Annotated[
    list[str] | None, _flag("--attribute-from", "KEY=FIELD", "The field or span attribute with an attribute.")
]


def read_options(
    format_name: str | None,
    at: str | None,
    session_by: list[str] | None = None,
    tenant: str | None = None,
    roles: list[str] | None = None,
    attributes: list[str] | None = None,
    tenant_from: str | None = None,
    roles_from: str | None = None,
    attributes_from: list[str] | None = None,
) -> ReadOptions:
    if format_name is not None and format_name not in FORMATS:
        raise InputError(f"--format: {unknown_name_message('format', format_name, FORMATS)}")
    options = ReadOptions(
        format=format_name,
        at=at,
        session_by=session_by or (),
        tenant=tenant,
        roles=roles or (),
        attributes=_pairs("--attribute", attributes),
        tenant_from=tenant_from,
        roles_from=roles_from,
        attributes_from=_pairs("--attribute-from", attributes_from),
    )
    # An unset shell variable must not switch a check off.
    problems = [f"{flag} is empty" for flag, value in options.flags() if not value.strip()]
    for flag, other, clashes in (
        ("--tenant", "--tenant-from", tenant and tenant_from),
        ("--role", "--roles-from", roles and roles_from),
        ("--attribute", "--attribute-from", options.attributes.keys() & options.attributes_from.keys()),
    ):
        if clashes:
            problems.append(f"{flag} and {other} say the same thing twice; keep one")
    if problems:
        raise InputError(*problems)
    return options


def _pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given or ():
        key, _, value = pair.partition("=")
        if not key or not value or key in pairs:
            raise InputError(f"{flag} takes KEY=VALUE, each key once; got {quote(pair)}")
        pairs[key] = value
    return pairs
