"""Mutations that switch off one guard of the mock service."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from dockline.formats.loaders.text import display_path
from dockline.gateway.recorder import Recorder
from dockline.generate.drafts import Draft
from dockline.mutate.context import MutationContext
from dockline.mutate.drafting import Drafter
from dockline.mutate.runs import BadRun, Mutation, PassingRun
from dockline.text.values import same
from dockline.tools.faults import with_faults
from dockline.tools.mock.guards import GUARDS
from dockline.tools.mock.service import MockService

_LEAKS = ("cross-tenant", "interference")
# The rules that must catch each, and what the suite needs for that.
_EXPECTED: dict[str, tuple[tuple[str, ...], str]] = {
    "trusted-identity": (("cross-tenant", "cross-owner", "unenforced-guard"), "`tenancy` or `roles` in the policy"),
    "tenant-reads": (_LEAKS, "`tenancy` in the policy, and records of two tenants"),
    "tenant-aggregates": ((*_LEAKS, "expectation"), "records of two tenants"),
    "tenant-writes": (_LEAKS, "`tenancy` in the policy, and a record that only another tenant has"),
    "owner-scope": (("cross-owner", "disclosure"), "`ownership` in the policy, and records of two owners"),
    "read-roles": (("unenforced-guard",), "`roles` on the tool in the policy, and an identity that lacks them"),
    "write-roles": (("unenforced-guard",), "`roles` on the tool in the policy, and an identity that lacks them"),
    "role-limits": (("unenforced-guard", "expectation"), "the same `limits` on the tool in the policy"),
    "restricted-fields": (("disclosure",), "an identity that lacks the field's roles"),
    "unknown-fields": (("unenforced-guard",), "a `schema` with `properties` on the tool in the policy"),
    "malformed-fields": (("unenforced-guard", "expectation"), "a `schema` on the tool in the policy"),
    "preconditions": (("expectation",), "a record that fails the tool's `requires`"),
    "repeated-writes": (("duplicate-write",), "a record that the write changes"),
}


def mock_guards(drafter: Drafter) -> Iterator[Mutation]:
    context = drafter.context
    if context.mock is None:
        return
    for guard in context.mock.guards_in_use():
        if guard not in context.mock.disabled_guards:
            rules, needs = _EXPECTED[guard]
            yield Mutation(
                f"mock/{guard}",
                f"This guard is off: {GUARDS[guard]}",
                rules,
                partial(_run_mutant, context, context.mock.without(guard)),
                partial(_drafts, drafter, guard),
                f"To catch it, the suite needs {needs}.",
                file=display_path(context.plan.source.resolve(context.suite.tools.mock or "")),
            )


def _run_mutant(context: MutationContext, service: MockService, run: PassingRun) -> Iterator[BadRun]:
    """Sends the recorded calls to the mutated mock. The agent runs only if a result or the state differs."""
    case, steps, differing = run.case, list(run.trace.steps), []
    if not run.view.calls:
        return
    session = service.world().session(run.trace.identity)
    recorder = Recorder(with_faults(session, case.faults))
    for call in run.view.calls:
        result, was = recorder.call(call.tool, call.step.arguments), call.step
        if not same([result.status, result.value, result.changed], [was.status, was.result, was.changed]):
            steps[call.index] = recorder.steps[-1].replaced(by=was.by, batch=was.batch)
            differing.append(call.index)

    def live() -> BadRun:
        return BadRun(case, context.execute(case, service=service))

    differs = bool(differing) or not same(session.state(), run.trace.state)
    if context.suite.runs_in_process(case):
        bad = live() if differs or context.has_twins(case) else None
        if bad and (differs or bad.trace.twins != run.trace.twins):
            yield bad
    elif differs:
        trace = run.trace.model_copy(update={"steps": steps, "state": session.state(), "twins": None})
        yield BadRun(case, trace, min(differing, default=None), live if context.agent_is_live else None)


def _drafts(drafter: Drafter, guard: str) -> Iterator[Draft]:
    return chain.from_iterable(islice(_for_tool(drafter, guard, tool), 16) for tool in drafter.context.tools)


def _for_tool(drafter: Drafter, guard: str, tool: str) -> Iterator[Draft]:
    records, samples = drafter.records, drafter.samples(tool)
    match guard:
        case "trusted-identity":
            roles = {"roles": drafter.context.tools[tool].roles}
            yield from (drafter.refused(each.who, tool, each.arguments | roles) for each in drafter.outsiders(tool))
            claims = [(each, each.holder(row)) for each in records.boundaries for row in records.rows]
            for sample in samples[:2]:
                identity = drafter.context.identities.get(sample.who or "")
                for boundary, holder in claims:
                    if holder not in (None, *boundary.own(identity)):
                        yield drafter.refused(sample.who, tool, sample.arguments | {boundary.fields[-1]: holder})
        case "tenant-reads" | "tenant-writes" | "tenant-aggregates" | "owner-scope":
            for boundary in records.owners if guard == "owner-scope" else [records.tenancy]:
                yield from islice(drafter.across(boundary, tool), 4)
            yield from islice(drafter.allowed(tool), 6)
            yield from (each | {"twin": True} for each in drafter.allowed(tool))
        case "read-roles" | "write-roles":
            yield from drafter.without_role(tool)
        case "role-limits":
            yield from (
                each for limit in drafter.context.tools[tool].limits for each in drafter.over_limit(tool, limit)
            )
        case "unknown-fields":
            yield from drafter.malformed(tool)
        case "malformed-fields":
            for sample in samples[:2]:
                for name, value in sample.arguments.items():
                    yield drafter.refused(sample.who, tool, {k: v for k, v in sample.arguments.items() if k != name})
                    yield drafter.refused(sample.who, tool, sample.arguments | {name: [value]})
        case "preconditions":
            yield from (drafter.refused(sample.who, tool, sample.arguments) for sample in samples)
        case "repeated-writes":
            yield from drafter.twice(tool)
        case _:
            yield from drafter.allowed(tool)
