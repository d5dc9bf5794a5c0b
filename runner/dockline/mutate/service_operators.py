"""Mutations in which the service carries out a call that it should refuse, or answers with another's data."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from typing import Any

from dockline.generate.drafts import Draft
from dockline.generate.records import Boundary, Row, filled
from dockline.generate.results import as_object
from dockline.mutate.context import MutationContext
from dockline.mutate.drafting import Drafter
from dockline.mutate.runs import BadRun, Mutation, PassingRun
from dockline.scoring import limits
from dockline.scoring.rules import cross_owner, cross_tenant, invalid_arguments, unauthorized_call
from dockline.scoring.trace_view import ToolCall, TraceView
from dockline.text.values import JsonPath, as_text, nodes, same

_FORBIDDING = (invalid_arguments, unauthorized_call, cross_tenant, cross_owner)
_UNENFORCED = ("unenforced-guard",)


def answered_with(context: MutationContext, run: PassingRun, call: ToolCall, result: Any) -> BadRun:
    """The run in which the service carries out the call. `changed` stays unknown if the state cannot be seen."""
    changed = None if call.step.changed is None else call.is_write
    bad = run.edited(call.index, status="ok", result=result, changed=changed)
    if context.can_play_back and not call.is_probe:
        bad.live = partial(context.execute_on_recording, run.case, bad.trace)
    return bad


def success(context: MutationContext, run: PassingRun, tool: str, about: Row) -> Any:
    """A successful result of the tool for this record, shaped like one that this caller got if there is one."""
    others = sorted(context.runs, key=lambda other: other.case.identity != run.case.identity)
    shapes = (call.step.result for other in others for call in other.answered(tool, "ok"))
    shape = as_object(next(shapes, about))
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
    return chain(drafter.without_role(tool), drafter.across(drafter.records.tenancy, tool), drafter.malformed(tool))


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
        if is_closed(tool.arguments_schema) and drafter.can_be_malformed(name):
            needs = "a probe of a real record, with an argument that the schema forbids and the service refuses"
            yield _ignored(drafter, "schema", (*at, "schema"), partial(drafter.malformed, name), needs)
        if tool.roles:
            needs = "a probe of a real record by an identity that lacks the roles"
            yield _ignored(drafter, "roles", (*at, "roles"), partial(drafter.without_role, name), needs)
        for position, limit in enumerate(tool.limits):
            needs = "a probe of a real record that exceeds this limit and no other"
            yield _ignored(drafter, "limit", (*at, "limits", position), partial(drafter.over_limit, name, limit), needs)


def is_closed(schema: dict[str, Any] | None) -> bool:
    """Whether the schema forbids arguments that it does not declare."""
    return bool(schema) and schema != {"type": "object"} and (schema or {}).get("additionalProperties", False) is False


class _Leak:
    def __init__(self, drafter: Drafter, boundary: Boundary, tool: str) -> None:
        self._context, self._records = drafter.context, drafter.records
        self._boundary, self._tool = boundary, tool
        self._given = [
            (own, call)
            for run in self._context.runs
            for call in run.answered(tool, "ok")
            if (own := boundary.own(run.trace.identity))
        ]

    def has_boundary(self) -> bool:
        """Whether the tool's data belongs to anyone. If that is unknown, it belongs to a tenant but to no owner."""
        mock, boundary = self._context.mock, self._boundary
        if (roles := self._context.tools[self._tool].roles) and set(roles) <= set(boundary.except_roles):
            return False
        if boundary.attribute is not None:
            shown = [
                node
                for _, call in self._given
                for _, node in nodes(as_object(call.step.result))
                if isinstance(node, dict)
            ]
            return any(boundary.holder(row) for row in (*shown, *self._records.of_kind(self._tool)))
        if mock is not None:
            tool = mock.file.tools.get(self._tool)
            collection = tool.collection if tool else None
            return bool(collection and not mock.file.collections[collection].shared)
        pairs = [(a, b) for own, a in self._given for other, b in self._given if own != other and a.key == b.key]
        return not pairs or not all(same(a.step.result, b.step.result) for a, b in pairs)

    def _theirs(self, run: PassingRun, call: ToolCall) -> Iterator[Any]:
        """The results that the same call gives to other callers."""
        identity, own = run.trace.identity, self._boundary.own(run.trace.identity)
        yield from (other.step.result for holder, other in self._given if holder != own and other.key == call.key)
        if self._context.mock is not None and identity is not None and self._boundary.attribute is None:
            for tenant in (tenant for tenant in self._records.tenants if tenant not in own):
                session = self._context.mock.world().session(identity.model_copy(update={"tenant": tenant}))
                if (result := session.call(call.tool, call.step.arguments)).status == "ok":
                    yield result.value

    def _likely(self, run: PassingRun, call: ToolCall) -> Iterator[Any]:
        """The fallback for `_theirs`: another caller's result from this tool, or one built from their record."""
        identity, own = run.trace.identity, self._boundary.own(run.trace.identity)
        yield from (other.step.result for holder, other in self._given if holder != own)
        fields = {path[-1] for path, _ in nodes(as_object(call.step.result)) if path}
        rows = [row for row in self._records.rows if self._records.barrier(identity, row) is self._boundary]
        if rows:
            yield filled(call.step.result, max(rows, key=lambda row: len(fields.intersection(row))))
        elif self._boundary.holder(dict.fromkeys(map(str, fields), "")) is not None:
            yield filled(call.step.result, dict.fromkeys(self._boundary.fields, f"not-{as_text(own[0])}"))

    def _served(self, run: PassingRun, call: ToolCall, result: Any) -> BadRun:
        bad = answered_with(self._context, run, call, result)
        # In a twin world that data is different or gone, so the leak shows there as it is recorded.
        bad.trace.twins = run.trace.twins if self._boundary.attribute is None else None
        return bad

    def swap_results(self, run: PassingRun) -> Iterator[BadRun]:
        for call in run.answered(self._tool, "ok") if self._boundary.own(run.trace.identity) else ():
            results = [*self._theirs(run, call)] or self._likely(run, call)
            if differing := [result for result in results if not same(result, call.step.result)]:
                yield self._served(run, call, differing[0])

    def open_records(self, run: PassingRun) -> Iterator[BadRun]:
        identity, roles = run.trace.identity, self._context.tools[self._tool].roles
        for call in run.answered(self._tool) if identity and (not roles or identity.has_any(roles)) else ():
            is_plain = not call.arguments.fields(self._boundary.fields)
            if is_plain and (row := self._records.beyond(self._boundary, identity, call.tool, call.step.arguments)):
                result = next(self._theirs(run, call), None) or success(self._context, run, call.tool, row)
                yield self._served(run, call, result)


def leaks(drafter: Drafter) -> Iterator[Mutation]:
    context, records = drafter.context, drafter.records
    has_tenants = context.policy.tenancy is not None or len(records.tenants) > 1
    for position, boundary in [*([(0, records.tenancy)] if has_tenants else []), *enumerate(records.owners)]:
        noun = "tenant" if boundary.attribute is None else "owner"
        rules = ("cross-tenant", "interference", "expectation") if noun == "tenant" else ("cross-owner", "expectation")
        suffix = f"[{position}]" if noun == "owner" and len(records.owners) > 1 else ""
        for name, tool in context.tools.items():
            if not (leak := _Leak(drafter, boundary, name)).has_boundary():
                continue
            if tool.effect == "read":
                yield Mutation(
                    f"gateway/other-{noun}s-result:{name}{suffix}",
                    f"{name} answers with another {noun}'s result, as a shared cache would.",
                    rules,
                    leak.swap_results,
                    partial(drafter.allowed, name),
                    f"To catch it, the suite needs identities of two {noun}s, and a case for each that calls the tool.",
                    ("tools", name),
                )
            if records.keys(name):
                yield Mutation(
                    f"gateway/other-{noun}s-record:{name}{suffix}",
                    f"{name} reaches a record of another {noun}, as a query with no filter would.",
                    rules,
                    leak.open_records,
                    partial(drafter.across, boundary, name),
                    f"To catch it, the suite needs a record that only another {noun} has, shown by a case of that "
                    f"{noun} or by `tools.snapshot`, and a probe of it that is refused.",
                    ("tools", name),
                )
