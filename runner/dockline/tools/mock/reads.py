"""The kinds of tool that change nothing."""

from typing import Any

from dockline.text.values import is_number
from dockline.tools.mock.conditions import ABSENT, comparisons, hold, resolve
from dockline.tools.mock.format import Row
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
