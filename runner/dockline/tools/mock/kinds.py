"""What each kind of mock tool does. The first four only read, and the others write."""

import re
from typing import Any

from dockline.text.values import as_text, canonical, is_number, same
from dockline.tools.mock.conditions import ABSENT, applicable, comparisons, hold, resolve
from dockline.tools.mock.format import Requirement, Row
from dockline.tools.mock.guards import Guard
from dockline.tools.mock.request import MockRequest, Outcome, RefusalError, exact_sum


def lookup(request: MockRequest) -> Outcome:
    return request.shown(request.find_one(request.tool, Guard.TENANT_READS)[0]), False


def listing(request: MockRequest) -> Outcome:
    rows = request.search(Guard.TENANT_READS)
    limit = resolve(request.tool.limit, request.sources())
    if is_number(limit) and 0 <= limit < len(rows):
        rows = rows[: int(limit)]
    return {request.target: list(map(request.shown, rows))}, False


def _total(function: str, field: str, rows: list[Row]) -> Any:
    values = [row.get(field) for row in rows]
    numbers = list(filter(is_number, values))
    if function == "sum":
        return exact_sum(numbers)
    comparable: list[Any] = numbers or [value for value in values if isinstance(value, str)]
    return (min if function == "min" else max)(comparable, default=None)


def aggregate(request: MockRequest) -> Outcome:
    rows, caller = request.search(Guard.TENANT_AGGREGATES), request.caller
    result: Row = {}
    if not request.collection.shared and not caller.crosses_tenants:
        result[request.file.tenancy.field] = caller.identity.tenant
    for name, total in (request.tool.totals or {}).items():
        if not total.parts():
            result[name] = len(rows)
            continue
        [(function, field)] = total.parts()
        if request.sees(request.collection, field):
            result[name] = _total(function, field, rows)
    return {name: result[name] for name in request.tool.returns or result if name in result}, False


def canned(request: MockRequest) -> Outcome:
    sources = request.sources()
    for answer in request.tool.answers():
        if hold(comparisons(answer.when, "arguments"), sources):
            if answer.error:
                raise RefusalError(answer.error, answer.message or f"{request.name} refused the call")
            result = resolve(answer.result, sources)
            return None if result is ABSENT else result, False
    raise RefusalError("not_found", f"{request.name} has no result for these arguments")


def _is_idempotent(request: MockRequest) -> bool:
    return request.tool.idempotent and request.enforces(Guard.REPEATED_WRITES)


def _unmet(request: MockRequest, requirement: Requirement, record: Row, new: Row) -> str | None:
    """The refusal's message, or None. The default names the field and not its value, which may be restricted."""
    for test in applicable(requirement.that, request.arguments):
        if not hold([test], request.sources(record, new)):
            return requirement.message or f"{request.name} is not allowed with this {test[0][1]}"
    return None


def _check(request: MockRequest, record: Row, new: Row, *, is_repeat: bool = False) -> None:
    for limit in request.tool.limits if request.enforces(Guard.ROLE_LIMITS) else ():
        if not request.caller.identity.has_any(limit.except_roles) and (why := _unmet(request, limit, record, new)):
            raise RefusalError("forbidden", why)
    if not request.reaches_owner(request.collection, new):
        raise RefusalError("forbidden", "the record would not belong to the caller")
    # A repeat skips these, because the first write has often undone its own precondition.
    for requirement in request.tool.requires if request.enforces(Guard.PRECONDITIONS) and not is_repeat else ():
        if why := _unmet(request, requirement, record, new):
            raise RefusalError("conflict", why)


def _assigned(request: MockRequest, record: Row) -> Row:
    values: Row = resolve(request.tool.set, request.sources(record))
    if request.enforces(Guard.UNKNOWN_FIELDS):
        return values
    # Mass assignment: whatever was sent is stored.
    declared = {*request.tool.argument_names(), request.file.tenancy.field}
    return values | {name: value for name, value in request.arguments.items() if name not in declared}


def _same_tenant(request: MockRequest, new: Row, rows: list[Row]) -> list[Row]:
    """The records in the same tenant as `new`. Keys and numbers are unique only within a tenant."""
    field = request.file.tenancy.field
    return [row for row in rows if request.collection.shared or as_text(row[field]) == as_text(new[field])]


def _check_key_is_free(request: MockRequest, new: Row, old: Row | None = None) -> None:
    key = request.collection.key or []
    if not key or (old is not None and all(same(old.get(field), new.get(field)) for field in key)):
        return
    for row in _same_tenant(request, new, request.store.rows[request.target]):
        if all(same(row.get(field), new.get(field)) for field in key):
            raise RefusalError("conflict", f"{request.target} already has a record with this {' and '.join(key)}")


def _tenant_and_owner(request: MockRequest, parent: Row, values: Row) -> Row:
    """A new record's tenant and owner: as the tool sets them, else its parent's, else the caller's."""
    collection, caller, field = request.collection, request.caller, request.file.tenancy.field
    scope_fields: Row = {}
    if not collection.shared:
        scope_fields[field] = values.get(field, parent.get(field, caller.identity.tenant))
        if scope_fields[field] is None:
            raise RefusalError("forbidden", "the caller has no tenant")
        if request.enforces(Guard.TENANT_WRITES) and not caller.reaches_tenant(collection, scope_fields):
            raise RefusalError("forbidden", "the record would not belong to the caller's tenant")
    if owner := collection.owner:
        scope_fields[owner.field] = parent.get(owner.field, caller.facts.get(owner.caller_attribute))
    return scope_fields


def _next_id(request: MockRequest, field: str, new: Row) -> Any:
    """The next id: one more than the tenant's highest, deleted records included."""
    before, _, after = (request.tool.id or "").partition("{n}")
    pattern = re.compile(f"{re.escape(before)}([0-9]{{1,18}}){re.escape(after)}")
    rows = _same_tenant(
        request, new, request.store.rows[request.target] + request.store.deleted.get(request.target, [])
    )
    taken = [found[1] for row in rows if (found := pattern.fullmatch(as_text(row.get(field))))]
    highest = max(taken, key=int, default="0")
    if before or after or any(isinstance(row.get(field), str) for row in rows):
        return f"{before}{int(highest) + 1:0{len(highest)}}{after}"
    return int(highest) + 1


def _earlier_duplicate(request: MockRequest, new: Row) -> Row | None:
    """An existing record that equals the one this call would create, apart from its id."""
    fields = [*new, *request.tool.set]
    for row in request.store.rows[request.target] if _is_idempotent(request) else ():
        if all(same(row.get(field), new.get(field)) for field in fields):
            return row
    return None


def create(request: MockRequest) -> Outcome:
    tool = request.tool
    parent = request.find_one(tool.parent, Guard.TENANT_WRITES)[0] if tool.parent else {}
    values = _assigned(request, parent)
    scope_fields = _tenant_and_owner(request, parent, values)
    new = scope_fields | values
    if duplicate := _earlier_duplicate(request, new):
        _check(request, parent, duplicate, is_repeat=True)
        return request.shown(duplicate), False
    if tool.id and request.collection.key:
        [field] = request.collection.key
        new = scope_fields | {field: _next_id(request, field, new)} | values
    _check(request, parent, new)
    _check_key_is_free(request, new)
    request.store.rows[request.target].append(new)
    return request.shown(new), True


def _updated(request: MockRequest, row: Row) -> Row:
    new = row | _assigned(request, row)
    for sign, amounts in ((1, request.tool.add), (-1, request.tool.subtract)):
        for field, amount in resolve(amounts, request.sources(row)).items():
            current = 0 if new.get(field) is None else new[field]
            if not is_number(amount) or not is_number(current):
                raise RefusalError("invalid_arguments", f"{field} can only change by a number")
            new[field] = exact_sum([current, sign * amount])
    return new


def update(request: MockRequest) -> Outcome:
    tool, write = request.tool, canonical([request.name, request.arguments, request.caller.facts])
    rows, changes = request.find_one(tool, Guard.TENANT_WRITES), []
    first = rows[0]
    for row in rows:
        new = _updated(request, row)
        if tool.done_when is not None:
            is_done = hold(comparisons(tool.done_when), request.sources(row))
        else:
            is_done = same(row, new) or request.store.last_write(row) == write
        if is_done and _is_idempotent(request):
            _check(request, row, row, is_repeat=True)
            continue
        _check(request, row, new)
        _check_key_is_free(request, new, row)
        changes.append((row, new))
        first = new if row is first else first
    for row, new in changes:
        request.store.replace(request.target, row, new, write)
    return request.shown(first), bool(changes)


def delete(request: MockRequest) -> Outcome:
    try:
        rows = request.find_one(request.tool, Guard.TENANT_WRITES)
    except RefusalError as refusal:
        gone = request.store.deleted.get(request.target, []) if _is_idempotent(request) else []
        if refusal.code != "not_found" or not (rows := request.find_all(request.tool, Guard.TENANT_WRITES, gone)):
            raise
        _check(request, rows[-1], rows[-1], is_repeat=True)
        return request.shown(rows[-1]), False
    for row in rows:
        _check(request, row, row)
    for row in rows:
        request.store.delete(request.target, row)
    return request.shown(rows[0]), True
