"""Sets a trace's identity and time from flags, or from the fields of the recording that flags name."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from dockline.formats.identity import Identity
from dockline.readers.node import Node, Reading, UnreadableError, select
from dockline.readers.options import ReadOptions
from dockline.text.values import as_text, quote

# Returns every value that a named field has in one trace.
Lookup = Callable[[str], list[Node]]
_SINCE_1970 = re.compile(r"[0-9]{10}(?:[0-9]{3}){0,3}(?:\.[0-9]+)?")


def nearest(nodes: Iterable[Node], path: str) -> list[Node]:
    """The field in each of these nodes or, failing that, in the closest wrapper that has it."""
    return [value for node in nodes for value in next(filter(None, (select(n, path) for n in node.lineage())), [])]


def read_record(
    read: Callable[[Node, str], Reading], record: Node, default_id: str, options: ReadOptions
) -> Reading | UnreadableError:
    """Reads one record as one trace, and sets its identity."""
    try:
        return identified(read(record, default_id), options, [record])
    except UnreadableError as error:
        unreadable = type(error)(error.problem, error.trace_id or default_id)
        unreadable.record = record
        return unreadable
    except RecursionError:
        return UnreadableError(record.problem("nested too deeply"), default_id)


def identified(reading: Reading, options: ReadOptions, *scopes: list[Node]) -> Reading:
    """Sets the identity if the options ask for it. A field is taken from the first scope that has it."""
    if options.sets_fields:
        identify(reading, options, lambda path: next(filter(None, (nearest(scope, path) for scope in scopes)), []))
    return reading


def identify(reading: Reading, options: ReadOptions, lookup: Lookup) -> None:
    """Sets the identity. Flags replace what the trace says, and a field that cannot be read is the trace's error."""
    trace = reading.trace
    known = trace.identity or Identity()

    def field(flag: str, path: str, convert: Callable[[Node], Any]) -> Any:
        found = lookup(path)
        if not found:
            raise UnreadableError(reading.at.problem(f"{flag} names {quote(path)}, which this trace does not have"))
        values = [convert(node) for node in found]
        for node, value in zip(found, values, strict=True):
            if value is None:
                raise UnreadableError(node.problem(f"{flag} cannot use the value {quote(node.value)}"))
            if as_text(value) != as_text(values[0]):
                raise UnreadableError(node.problem(f"{flag} found both {quote(values[0])} and {quote(value)}"))
        return values[0]

    tenant_from, roles_from = options.tenant_from, options.roles_from
    try:
        trace.now = field("--now-from", options.now_from, _time) if options.now_from else options.now or trace.now
        tenant = field("--tenant-from", tenant_from, _tenant) if tenant_from else options.tenant or known.tenant
        roles = field("--roles-from", roles_from, _roles) if roles_from else list(options.roles) or known.roles
        found = {name: field("--attribute-from", path, _attribute) for name, path in options.attributes_from.items()}
    except UnreadableError as error:
        trace.error = trace.error or str(error)
        return
    attributes = {**(known.attributes or {}), **options.attributes, **found}
    if options.names_caller:
        trace.identity = Identity(tenant=tenant, roles=roles, attributes=attributes or None)


def _tenant(node: Node) -> Any:
    return node.value if node.label and node.label.strip() else None


def _time(node: Node) -> str | None:
    """Reads ISO 8601, or the time since 1970 in seconds, or in thousandths, millionths or billionths of one."""
    with suppress(ValueError, OverflowError, OSError):
        if not _SINCE_1970.fullmatch(text := as_text(node.value)):
            return datetime.fromisoformat(text).isoformat()
        return datetime.fromtimestamp(int(text[:10]), UTC).isoformat()
    return None


def _attribute(node: Node) -> Any:
    return None if node.value == "" else node.value


def _roles(node: Node) -> list[str] | None:
    """Reads roles from a list, or from a comma-separated text."""
    node = node.parsed()
    if isinstance(node.value, str):
        return sorted(filter(None, re.split(r"\s*,\s*", node.value.strip())))
    roles = [item.label or "" for item in node]
    return sorted(roles) if all(roles) else None
