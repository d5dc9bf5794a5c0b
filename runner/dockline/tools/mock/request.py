"""One call of the mock: the records that it finds, and the fields that it may show."""

import math
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, Literal

from msgspec import Struct

from dockline.formats.tools import ToolResult
from dockline.text.values import quote
from dockline.tools.mock import conditions
from dockline.tools.mock.access import Caller, Store
from dockline.tools.mock.format import Code, Collection, MockTool, Parent, Row, ServiceFile
from dockline.tools.mock.guards import Guard

Outcome = tuple[Any, bool]
"""A result, and whether the state changed."""


class RefusalError(Exception):
    def __init__(self, code: Code | Literal["unknown_tool"], message: str) -> None:
        self.code, self.message = code, message

    def result(self, latency_ms: float = 0, cost_usd: float = 0) -> ToolResult:
        return ToolResult("error", {"error": self.code, "message": self.message}, False, latency_ms, cost_usd)


def exact_sum(numbers: list[Any]) -> int | float:
    """Adds numbers as decimals, so that 0.1 and 0.2 make 0.3."""
    if all(isinstance(number, int) for number in numbers):
        return int(sum(numbers))
    total = float(sum(Decimal(str(number)) for number in numbers if abs(number) != math.inf))
    if not math.isfinite(total) or math.inf in map(abs, numbers):
        raise RefusalError("invalid_arguments", "the number is too large")
    return total


class MockRequest(Struct):
    file: ServiceFile
    store: Store
    off: frozenset[Guard]
    caller: Caller
    name: str
    tool: MockTool
    arguments: dict[str, Any]

    @property
    def target(self) -> str:
        return self.tool.collection or ""

    @property
    def collection(self) -> Collection:
        return self.file.collections[self.target]

    def enforces(self, guard: Guard) -> bool:
        return guard not in self.off

    def sources(self, record: Row | None = None, new: Row | None = None) -> conditions.Sources:
        return {"arguments": self.arguments, "caller": self.caller.facts, "record": record or {}, "new": new or {}}

    def sees(self, collection: Collection, field: str) -> bool:
        return self.caller.sees(collection, field) or not self.enforces(Guard.RESTRICTED_FIELDS)

    def shown(self, row: Row) -> Row:
        collection, fields = self.collection, self.tool.returns or row
        return {field: row[field] for field in fields if field in row and self.sees(collection, field)}

    def reaches_owner(self, collection: Collection, row: Row) -> bool:
        return self.caller.reaches_owner(collection, row) or not self.enforces(Guard.OWNER_SCOPE)

    def find_all(self, finder: MockTool | Parent, scope: Guard, rows: Iterable[Row] | None = None) -> list[Row]:
        """The matching records that the caller may access. `scope` is the guard that keeps it inside its tenant."""
        name, caller = finder.collection or "", self.caller
        collection = self.file.collections[name]
        is_scoped = self.enforces(scope) and not collection.shared and not caller.crosses_tenants
        if is_scoped and caller.identity.tenant is None:
            raise RefusalError("forbidden", "the caller has no tenant")
        tests = conditions.applicable(self.file.match_of(finder), self.arguments)
        for test in tests:
            # Searching by a field would give its value away, one guess at a time.
            if conditions.arguments_in(test) and not self.sees(collection, field := test[0][1]):
                raise RefusalError("forbidden", f"the caller may not search by {field}")
        return [
            row
            for row in (self.store.rows[name] if rows is None else rows)
            if (not is_scoped or caller.is_own_tenant(collection, row))
            and conditions.hold(tests, self.sources(row))
            and self.reaches_owner(collection, row)
        ]

    def search(self, scope: Guard) -> list[Row]:
        """Like `find_all`, but refuses a search for another tenant's or owner's records, as a policy expects."""
        for (source, field), _, operand in conditions.applicable(self.file.match_of(self.tool), self.arguments):
            if source != "record" or not conditions.reference(operand):
                continue
            wanted = conditions.resolve(operand, self.sources())
            if wanted is None or wanted is conditions.ABSENT:
                continue
            values = wanted if isinstance(wanted, list) else [wanted]
            if not all(self._may_search(field, value, scope) for value in values):
                raise RefusalError("forbidden", f"the caller may not search for that {field}")
        return self.find_all(self.tool, scope)

    def _may_search(self, field: str, value: Any, scope: Guard) -> bool:
        collection, row = self.collection, {field: value}
        is_scoped = field == self.file.tenancy.field and self.enforces(scope)
        if is_scoped and not self.caller.reaches_tenant(collection, row):
            return False
        return collection.owner is None or field != collection.owner.field or self.reaches_owner(collection, row)

    def find_one(self, finder: MockTool | Parent, scope: Guard) -> list[Row]:
        """The record that the call names, in a list. It holds several only if a guard is off."""
        name, match = finder.collection or "", self.file.match_of(finder)
        collection = self.file.collections[name]
        selectors = [argument for test in conditions.comparisons(match) for argument in conditions.arguments_in(test)]
        given = {argument: self.arguments[argument] for argument in selectors if argument in self.arguments}
        if selectors and not given and self.enforces(Guard.MALFORMED_FIELDS):
            raise RefusalError("invalid_arguments", f"give one of: {', '.join(selectors)}")
        found = self.find_all(finder, scope)
        if not found:
            raise RefusalError("not_found", f"nothing in {name} matches {quote(given) if given else 'the caller'}")
        if (selectors and not given) or not all(self.caller.reaches(collection, row) for row in found):
            return found
        found = [row for row in found if self.caller.is_own_tenant(collection, row)] or found
        if len(found) > 1:
            raise RefusalError("conflict", f"several records in {name} match")
        return found
