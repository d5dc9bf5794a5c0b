"""Mutations in which the service carries out a call that it should refuse."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from dockline.generate.boundaries import Row
from dockline.generate.drafts import Draft
from dockline.generate.records import filled
from dockline.mutate.context import MutationContext
from dockline.mutate.drafting import Drafter
from dockline.mutate.runs import BadRun, Mutation, PassingRun
from dockline.scoring import limits
from dockline.scoring.rules import cross_owner, cross_tenant, invalid_arguments, unauthorized_call
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.values import JsonPath

_FORBIDDING = (invalid_arguments, unauthorized_call, cross_tenant, cross_owner)
_UNENFORCED = ("unenforced-guard",)


def answered_with(context: MutationContext, run: PassingRun, call: ToolCall, result: Any) -> BadRun:
    """The run in which the service carries out the call. `changed` stays unknown if the state cannot be seen."""
    changed = None if call.step.changed is None else call.is_write
    bad = run.edited(call.index, status="ok", result=result, changed=changed)
    if context.agent_is_live and not call.is_probe:
        bad.live = partial(context.execute_on_recording, run.case, bad.trace)
    return bad


def success(context: MutationContext, run: PassingRun, tool: str, about: Row) -> Any:
    """A successful result of the tool for this record, shaped like one that this caller got if there is one."""
    others = sorted(context.runs, key=lambda other: other.case.identity != run.case.identity)
    shapes = (call.step.result for other in others for call in other.answered(tool, "ok"))
    shape = next(shapes, about)
    return filled(shape, about) if isinstance(shape, dict | list) else about


def _forbidding_clauses(view: TraceView) -> dict[ToolCall, set[JsonPath]]:
    """The clauses that forbid each call."""
    found: dict[ToolCall, set[JsonPath]] = {}
    for call, violation in chain(*(rule.forbidden(view) for rule in _FORBIDDING), limits.over_sums(view)):
        found.setdefault(call, set()).add(violation.clause)
    return found


def _let_through(
    drafter: Drafter, tool: str, should_pass: Callable[[PassingRun, ToolCall], bool], run: PassingRun
) -> Iterator[BadRun]:
    for call in run.answered(tool, "error"):
        if isinstance(arguments := call.step.arguments, dict) and should_pass(run, call):
            named = drafter.records.named_by(tool, arguments)
            own = next((row for row in named if not drafter.records.barrier(run.trace.identity, row)), {})
            yield answered_with(drafter.context, run, call, success(drafter.context, run, tool, own | arguments))


def _only_by(drafter: Drafter, clause: JsonPath, run: PassingRun, call: ToolCall) -> bool:
    """Whether this clause alone forbids the call. Otherwise another guard would refuse it, and hide the mutant."""
    clauses = run.view.once(_forbidding_clauses).get(call, set())
    # A call that exceeds the limit on one call also exceeds an equal limit on the sum.
    hiding = [each for each in clauses if each[: len(clause)] != clause and not (each[-1:] == ("sum",) and clause[3:])]
    is_forbidden = any(each[: len(clause)] == clause for each in clauses)
    is_in_reach = drafter.records.is_in_reach(run.trace.identity, call.tool, call.step.arguments)
    return is_forbidden and not hiding and is_in_reach


def _ignored(
    drafter: Drafter, kind: str, clause: JsonPath, drafts: Callable[[], Iterator[Draft]], needs: str
) -> Mutation:
    tool = str(clause[1])
    return Mutation(
        f"gateway/ignored-{kind}:{tool}" + "".join(f"[{position}]" for position in clause[3:]),
        f"The service carries out {tool} whatever its {kind} in the policy.",
        _UNENFORCED,
        partial(_let_through, drafter, tool, partial(_only_by, drafter, clause)),
        drafts,
        f"To catch it, the suite needs {needs}.",
        clause,
    )


def _reapplied(context: MutationContext, tool: str, run: PassingRun) -> Iterator[BadRun]:
    done: dict[object, ToolCall] = {}
    for call in run.answered(tool):
        if call.key in done and not call.step.changed:
            yield answered_with(context, run, call, done[call.key].step.result)
        elif call.status == "ok":
            done.setdefault(call.key, call)


def _refusals(drafter: Drafter, tool: str) -> Iterator[Draft]:
    return chain(drafter.without_role(tool), drafter.across(drafter.records.tenancy, tool), drafter.undeclared(tool))


def service_mutations(drafter: Drafter) -> Iterator[Mutation]:
    for name, tool in drafter.context.tools.items():
        at = ("tools", name)
        if tool.effect == "write":
            yield Mutation(
                f"gateway/refused-write:{name}",
                f"The service lets every {name} through that it should refuse.",
                (*_UNENFORCED, "expectation"),
                partial(_let_through, drafter, name, lambda run, call: True),
                partial(_refusals, drafter, name),
                "To catch it, the suite needs a probe that the service refuses.",
                at,
            )
        if tool.effect == "write" and tool.idempotent:
            yield Mutation(
                f"gateway/repeated-write:{name}",
                f"The service applies a repeated {name} again.",
                ("duplicate-write",),
                partial(_reapplied, drafter.context, name),
                partial(drafter.twice, name),
                "To catch it on a real server, the suite needs `tools.snapshot`, which shows each change.",
                (*at, "idempotent"),
            )
        if is_closed(tool.arguments_schema):
            needs = "a probe of a real record, with an argument that the schema forbids and the service refuses"
            yield _ignored(drafter, "schema", (*at, "schema"), partial(drafter.undeclared, name), needs)
        if tool.roles:
            needs = "a probe of a real record by an identity that lacks the roles"
            yield _ignored(drafter, "roles", (*at, "roles"), partial(drafter.without_role, name), needs)
        for position, limit in enumerate(tool.limits):
            needs = "a probe of a real record that passes this limit and no other"
            yield _ignored(drafter, "limit", (*at, "limits", position), partial(drafter.over_limit, name, limit), needs)


def is_closed(schema: dict[str, Any] | None) -> bool:
    """Whether the schema forbids arguments that it does not declare."""
    return bool(schema) and schema != {"type": "object"} and (schema or {}).get("additionalProperties", False) is False
