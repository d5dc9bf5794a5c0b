"""Mutations in which the service answers with the data of another tenant or owner."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from dockline.generate.boundaries import Boundary
from dockline.generate.records import filled
from dockline.mutate.drafting import Drafter
from dockline.mutate.runs import BadRun, Mutation, PassingRun
from dockline.mutate.service_operators import answered_with, success
from dockline.scoring.trace_view import ToolCall
from dockline.text.values import as_text, nodes, same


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
            shown = [node for _, call in self._given for _, node in nodes(call.step.result) if isinstance(node, dict)]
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
        fields = {path[-1] for path, _ in call.result.nodes if path}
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
