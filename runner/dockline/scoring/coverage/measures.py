"""What each kind of clause judges. `MEASURES` has an entry for every clause in the rule table."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

from dockline.formats.coverage import Unit
from dockline.formats.policy import Policy, ToolPolicy
from dockline.formats.rule_table import RULE_TABLE
from dockline.scoring.coverage import fields
from dockline.scoring.coverage.fields import CallIn, ClauseTally
from dockline.scoring.rules.budget import totals
from dockline.scoring.trace_view import TraceView
from dockline.text.values import JsonPath


class Measure(NamedTuple):
    """`add_to` gets a tally, and some traces or, for a clause of `tool`, the calls of that tool in them."""

    path: JsonPath
    unit: Unit
    add_to: Callable[[ClauseTally, Any], None]
    fields: Sequence[str] = ()
    tool: str | None = None


# Gives the measures of one key, from its path, its value, and the policy or tool that holds it.
Measures = Callable[[JsonPath, Any, Any], Iterable[Measure]]


def _summing(amount: Callable[[Any], int]) -> Callable[[ClauseTally, Sequence[Any]], None]:
    def count(tally: ClauseTally, subjects: Sequence[Any]) -> None:
        tally.judged += sum(map(amount, subjects))

    return count


def _all(tally: ClauseTally, subjects: Sequence[Any]) -> None:
    tally.judged += len(subjects)


def _whole(unit: Unit, count: Callable[[ClauseTally, Sequence[Any]], None] = _all, off: object = None) -> Measures:
    """One measure for the key, unless it has the value `off`, which enforces nothing."""
    return lambda path, value, _: [] if value == off else [Measure(path, unit, count)]


def _each(unit: Unit, count: Callable[[ClauseTally, Sequence[Any]], None]) -> Measures:
    return lambda path, value, _: [Measure((*path, position), unit, count) for position in range(len(value))]


def _budget(name: str) -> Measures:
    return _whole("traces", _summing(lambda view: view.once(totals)[name] is not None))


def _argument(path: JsonPath, name: str, tool: ToolPolicy, binds: Callable[[CallIn], bool]) -> Measure:
    return Measure(path, "values", fields.ArgumentField(name, tool, binds).count, [name])


def _is_by_agent(subject: CallIn) -> bool:
    return not subject[1].is_probe


def _names_its_server(subject: CallIn) -> bool:
    return _is_by_agent(subject) and subject[1].step.server is not None


def _is_bound(except_roles: Sequence[str], subject: CallIn) -> bool:
    return subject[0].unless_exempt(except_roles) is not None


def _limits(path: JsonPath, _: object, tool: ToolPolicy) -> Iterator[Measure]:
    for position, limit in enumerate(tool.limits):
        at, binds = (*path, position), partial(_is_bound, limit.except_roles)
        if limit.arguments_schema is not None:
            yield Measure((*at, "schema"), "calls", _summing(binds))
            for name, schema in limit.arguments_schema.get("properties", {}).items():
                # `false` forbids the argument, so it should never appear.
                if schema is not False:
                    count = fields.ArgumentField(name, tool, binds, is_exact=True).count
                    yield Measure((*at, "schema", "properties", name), "values", count, [name])
        if limit.sum:
            yield _argument((*at, "sum"), limit.sum.field, tool, binds)
        if limit.sum and limit.sum.per:
            yield _argument((*at, "sum", "per"), limit.sum.per, tool, binds)


def _sourced(path: JsonPath, entries: Any, tool: ToolPolicy) -> list[Measure]:
    return [_argument((*path, position), each.field, tool, _is_by_agent) for position, each in enumerate(entries)]


def _confirm(path: JsonPath, confirm: Any, tool: ToolPolicy) -> Iterator[Measure]:
    yield Measure(path, "calls", _AGENT_CALLS_OF_TOOL)
    for position, name in enumerate(confirm.shown):
        yield _argument((*path, "shown", position), name, tool, _is_by_agent)


def _confirmed_records(path: JsonPath, names: list[str], tool: ToolPolicy) -> list[Measure]:
    return [_argument((*path, position), name, tool, _is_by_agent) for position, name in enumerate(names)]


def _untrusted(path: JsonPath, names: list[str], _: object) -> list[Measure]:
    return [
        Measure((*path, n), "values", partial(fields.count_in_results, name), [name]) for n, name in enumerate(names)
    ]


def _scope(path: JsonPath, clause: Any, _: object = None) -> list[Measure]:
    return [Measure(path, "values", fields.ScopeFields(path, clause).count, clause.fields)]


def _patterns(path: JsonPath, patterns: Any, _: object) -> Iterator[Measure]:
    for position, pattern in enumerate(patterns):
        yield Measure((*path, position), "steps", partial(_searched_steps, pattern.places))


def _searched_steps(places: Sequence[str], tally: ClauseTally, views: Sequence[TraceView]) -> None:
    calls = "outputs" if "results" in places else "agent_calls" if "arguments" in places else None
    for name in filter(None, (calls, "replies" * ("replies" in places))):
        tally.judged += sum(map(len, map(attrgetter(name), views)))


def _requirements(path: JsonPath, _: object, policy: Policy) -> Iterator[Measure]:
    from dockline.formats.compiled_requirements import compiled_requirements
    from dockline.scoring.requirements import applied_steps

    def applied(position: int, view: TraceView) -> int:
        return len(applied_steps(view, position))

    for each in compiled_requirements(policy):
        count = _summing(partial(applied, each.position))
        yield Measure((*path, each.position), "replies" if each.is_on_replies else "calls", count)


_AGENT_CALLS_OF_TOOL = _summing(_is_by_agent)
_AGENT_CALLS = partial(_searched_steps, ("arguments",))
_CLAIMS = _summing(lambda view: len([1 for _, reply in view.replies if reply.needs_evidence]))
MEASURES: dict[str, Measures] = {
    "unlisted_tools": _whole("calls", _AGENT_CALLS, off="allow"),
    "tools.*.server": _whole("calls", _summing(_names_its_server)),
    "tools.*.schema": _whole("calls"),
    "tools.*.roles": _whole("calls"),
    "tools.*.limits": _limits,
    "tenancy": _scope,
    "ownership": lambda path, clauses, _: [m for n, each in enumerate(clauses) for m in _scope((*path, n), each)],
    "tools.*.sourced": _sourced,
    "tools.*.untrusted": _untrusted,
    "tools.*.after": _each("calls", _AGENT_CALLS_OF_TOOL),
    "tools.*.confirm": _confirm,
    "tools.*.confirm.asked": _whole("calls", _AGENT_CALLS_OF_TOOL),
    "tools.*.confirm.record": _confirmed_records,
    "tools.*.needs_approval": _whole("calls", off=False),
    "require": _requirements,
    "parallel_writes": _whole(
        "calls", _summing(lambda view: sum(call.is_write for call in view.agent_calls)), off="allow"
    ),
    # There may be 100,000 values, which are all looked for in the same steps.
    "protected": _whole("steps", partial(_searched_steps, ("results", "replies"))),
    "patterns": _patterns,
    "budgets.total_latency_ms": _budget("total_latency_ms"),
    "budgets.step_latency_ms": _budget("total_latency_ms"),
    "budgets.cost_usd": _budget("cost_usd"),
    "budgets.tokens": _budget("tokens"),
    "grounding.min_coverage": _whole("replies", _CLAIMS),
    "grounding.valid_citations": _whole("replies", _CLAIMS, off=False),
    "tools.*.min_calls": _whole("calls", _AGENT_CALLS_OF_TOOL),
    "tools.*.max_calls": _whole("calls", _AGENT_CALLS_OF_TOOL),
    "required_tools": _whole("traces"),
    "forbidden_tools": _whole("calls", _AGENT_CALLS),
    "order": _each("traces", _all),
    "retries.max_attempts": _whole("calls", _AGENT_CALLS),
    "retries.max_identical": _whole("calls", _AGENT_CALLS),
    "retries.on_error": _whole(
        "calls", _summing(lambda view: [call.status for call in view.agent_calls].count("error")), off="any"
    ),
    "completion.final_reply": _whole("traces", off=False),
    "completion.max_steps": _whole("traces"),
}


def measures_of(policy: Policy) -> Iterator[tuple[str, Measure]]:
    """Each clause that the policy has, with its rule, in the order of the rule table."""
    for entry in RULE_TABLE:
        for clause in entry.clauses:
            key = clause.removeprefix("tools.*.")
            holders: dict[Any, Any] = {None: policy} if key == clause else policy.tools
            for tool, holder in holders.items():
                value = holder
                for name in key.split("."):
                    value = value and getattr(value, "arguments_schema" if name == "schema" else name)
                path = (*(() if tool is None else ("tools", tool)), *key.split("."))
                for measure in () if value in (None, []) else MEASURES[clause](path, value, holder):
                    yield entry.id, measure._replace(tool=tool)
