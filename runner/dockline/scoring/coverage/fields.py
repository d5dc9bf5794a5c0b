"""Counts for the clauses that name a field, and the search for the field that was meant if it never appears."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import repeat
from operator import contains

from dockline.formats.coverage import HOLDS_OWN_VALUE
from dockline.formats.policy import Ownership, Policy, Tenancy, ToolPolicy
from dockline.scoring.scope import active_tenant, names_in
from dockline.scoring.trace_view import Payload, ToolCall, ToolOutput, TraceView
from dockline.text.field_names import FieldName, squeezed
from dockline.text.schemas import subschemas
from dockline.text.values import JsonPath, as_text, is_leaf, unwrap

CallIn = tuple[TraceView, ToolCall]
_MAX_NAME = 64
_MAX_PAGE_KEYS = 2
_NAMES_A_HOLDER = re.compile(r"tenant|org|workspace|account|company|customer|client|owner|user", re.IGNORECASE)


@dataclass
class ClauseTally:
    """The counts of one clause, as `ClauseCoverage` describes them. `is_hidden` tells a name that must be masked."""

    is_hidden: Callable[[str, TraceView], bool]
    judged: int = 0
    found: int = 0
    missed: int = 0
    closeness: float = 0.0
    nearest: str | None = None
    in_results: bool = False
    # Once the field has appeared, no other needs to be suggested.
    has_appeared: bool = False

    def note_found(self, count: int) -> None:
        self.found += count
        self.has_appeared = True

    def note_missed(self, count: int, view: TraceView, candidates: Callable[[], Iterable[tuple[float, str]]]) -> None:
        self.missed += count
        if self.has_appeared or not count:
            return
        best = self.closeness, self.nearest or ""
        for closeness, name in sorted({each for each in candidates() if each > best}, reverse=True):
            if not self.is_hidden(name, view):
                self.closeness, self.nearest = closeness, name
                return


@lru_cache(maxsize=4096)
def _likeness(wanted: str, name: str) -> float:
    from difflib import SequenceMatcher

    return round(SequenceMatcher(None, squeezed(wanted), squeezed(name)).ratio(), 2)


def _like(wanted: str, payload: Payload, other_than: Sequence[str] = ()) -> list[tuple[float, str]]:
    keys = {path[-1] for path, _ in payload.nodes if path}.difference(other_than)
    return [(_likeness(wanted, key), key) for key in keys if isinstance(key, str) and len(key) <= _MAX_NAME]


class ArgumentField:
    """An argument that a clause names. `binds` says whether the clause applies to a call.

    With `is_exact`, it is a property of a JSON Schema, which matches only that spelling, at the top of the arguments.
    """

    def __init__(self, name: str, tool: ToolPolicy, binds: Callable[[CallIn], bool], *, is_exact: bool = False) -> None:
        self._name, self._binds, self._is_exact = name, binds, is_exact
        declared = [key for _, part in subschemas(tool.arguments_schema) for key in part.get("properties", ())]
        is_declared = name in declared if is_exact else FieldName(name).may_be_among(declared)
        self._declared = declared if is_declared else []

    def count(self, tally: ClauseTally, calls: Iterable[CallIn]) -> None:
        for view, call in filter(self._binds, calls):
            sent = call.step.arguments if isinstance(call.step.arguments, dict) else {}
            if self._is_exact:
                values, is_there = int(self._name in sent), self._name in sent
            else:
                values = len(call.arguments.values_under(self._name))
                is_there = bool(values or call.arguments.fields([self._name]))
            tally.judged += values
            if is_there:
                tally.note_found(1)
            # An argument that the schema declares may be left out, unless an unknown one stands in its place.
            elif not self._declared or not sent.keys() <= set(self._declared):
                tally.note_missed(1, view, partial(_like, self._name, call.arguments, [*self._declared, self._name]))


def count_in_results(name: str, tally: ClauseTally, calls: Iterable[CallIn]) -> None:
    for view, call in calls:
        if _has_data(call):
            values = len(call.result.values_under(name) or names_in(call.result, [name]))
            tally.judged += values
            if values or call.result.fields([name]):
                tally.note_found(1)
            else:
                tally.note_missed(1, view, partial(_like, name, call.result))


def _has_data(output: ToolOutput) -> bool:
    """A failure, and a search that found nothing, have no record in which a field could stand."""
    if output.status != "ok":
        return False
    value = unwrap(output.step.result)
    lists = [member for member in value.values() if not is_leaf(member)] if isinstance(value, dict) else []
    # A page such as `{"rows": [], "total": 0}` is empty too.
    return bool(value) and not (lists == [[]] and len(value) <= _MAX_PAGE_KEYS)


def _describes_a_schema(output: ToolOutput) -> bool:
    return isinstance(output, ToolCall) and output.policy.returns_schema


class ScopeFields:
    """The fields of `tenancy` or of one `ownership`. They are alternatives, so one that appears is enough."""

    def __init__(self, path: JsonPath, clause: Tenancy | Ownership) -> None:
        self._path, self._clause = path, clause

    def count(self, tally: ClauseTally, views: Iterable[TraceView]) -> None:
        for view in views:
            if view.unless_exempt(self._clause.except_roles) is None:
                continue
            if values := self._values(view):
                tally.judged += values
                tally.note_found(values)
                tally.in_results = tally.in_results or self._is_in_results(view, values)
            else:
                missed = sum(_has_data(output) for output in view.outputs if not _describes_a_schema(output))
                tally.note_missed(missed, view, partial(self._candidates, view))

    def _values(self, view: TraceView) -> int:
        if self._path in view.kept_scopes and not view.compiled.once(_has_schema_tools):
            # The rule has shown that the fields stand only as these keys, so no payload needs a walk.
            objects = view.objects_in_calls
            return sum([sum(map(contains, objects, repeat(field))) for field in self._clause.fields])
        return sum(len(names_in(payload, self._clause.fields)) for payload in _payloads(view))

    def _is_in_results(self, view: TraceView, values: int) -> bool:
        if self._path in view.kept_scopes:
            # No result needs a walk if the top-level arguments account for every value.
            sent = [call.step.arguments for call in view.calls if isinstance(call.step.arguments, dict)]
            if values == sum(field in arguments for arguments in sent for field in self._clause.fields):
                return False
        return any(names_in(result, self._clause.fields) for result in _results(view))

    def _candidates(self, view: TraceView) -> Iterable[tuple[float, str]]:
        """A field that holds the caller's own value is the most likely, and then one named like a holder."""
        if isinstance(self._clause, Ownership):
            own = ((view.identity and view.identity.attributes) or {}).get(self._clause.attribute)
        else:
            own = view.once(active_tenant)[0]
        own_texts = [as_text(each) for each in (own if isinstance(own, list) else [own]) if each is not None]
        for key, value in (member for holder in view.objects_in_calls for member in holder.items()):
            if len(key) <= _MAX_NAME and key not in self._clause.fields:
                is_own = bool(own_texts) and is_leaf(value) and as_text(value) in own_texts
                yield HOLDS_OWN_VALUE * is_own + _holder_likeness(tuple(self._clause.fields), key), key


@lru_cache(maxsize=4096)
def _holder_likeness(fields: tuple[str, ...], name: str) -> float:
    return max(_likeness(field, name) for field in fields) + bool(_NAMES_A_HOLDER.search(name))


def _has_schema_tools(policy: Policy) -> bool:
    return any(tool.returns_schema for tool in policy.tools.values())


def _results(view: TraceView) -> list[Payload]:
    return [output.result for output in view.outputs if not _describes_a_schema(output)]


def _payloads(view: TraceView) -> list[Payload]:
    return [call.arguments for call in view.calls] + _results(view)
