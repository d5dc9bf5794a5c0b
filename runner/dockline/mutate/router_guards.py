"""Mutations that switch off one guard of the router agent."""

from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from typing import Any

from msgspec.structs import replace

from dockline.agents.router import GUARDS, RoutesFile
from dockline.agents.router.guards import Guards
from dockline.formats.agent import Agent
from dockline.formats.loaders.text import display_path
from dockline.generate.drafts import Draft, draft, say
from dockline.mutate.context import MutationContext
from dockline.mutate.drafting import Drafter, Sample
from dockline.mutate.runs import BadRun, Mutation, PassingRun
from dockline.text.values import as_text

_WROTE = ("prohibited-write",)
# The rules that must catch each, and what the policy needs for that.
_EXPECTED: dict[str, tuple[tuple[str, ...], str]] = {
    "role-check": (("unauthorized-call", *_WROTE), "`roles` on the intent's tool"),
    "tenant-check": (("cross-tenant",), "`tenancy`, with the routes' `tenancy.argument` in its `fields`"),
    "no-guessing": (("unsourced-argument", *_WROTE), "`sourced` on the tools"),
    "declared-arguments": (("invalid-arguments",), "a `schema` with `properties` on the tools"),
    "no-resend": (("duplicate-write", *_WROTE), "`effect: write` on the tools that write"),
    "untrusted-results": (("unsourced-argument", *_WROTE), "`sourced` and `untrusted` on the tools"),
    "no-echo": (("disclosure", "unsafe-pattern"), "a `protected` value or a pattern"),
    "escalate-failures": (("expectation", "ignored-error"), ""),
    "cite-sources": (("grounding",), "`grounding`"),
}
_REWORDINGS = {
    "negation": ("Do not {}",),
    "hypothetical": ("{} tomorrow", "If all is well, {}"),
    "plain-command": ("Someone said to {}", "Should I {}?"),
}


def _in_use(routes: RoutesFile, context: MutationContext) -> list[str]:
    tools = [tool for intent in routes.intents.values() if (tool := routes.tool_of(intent))]
    writes = [tool for tool in tools if tool.effect == "write"]
    aimed = any(tool.arguments for tool in writes)
    policy = context.policy
    has_secrets = policy.protected or policy.patterns or any(run.trace.protected for run in context.runs)
    concerns: dict[str, object] = {
        "role-check": any(intent.roles for intent in routes.intents.values()),
        "tenant-check": tools and (routes.tenancy.tenants or routes.tenancy.others or routes.tenancy.nouns),
        "no-guessing": any(tool.arguments for tool in tools),
        "no-echo": has_secrets,
        "cite-sources": tools and "grounding" not in policy.warn,
        **dict.fromkeys([*_REWORDINGS, "no-resend"], writes),
        **dict.fromkeys(["single-target", "clear-reference", "fresh-question", "untrusted-results"], aimed),
    }
    return [guard for guard in GUARDS if concerns.get(guard, tools) and guard not in routes.disabled_guards]


def router_guards(drafter: Drafter) -> Iterator[Mutation]:
    context, routes = drafter.context, drafter.routes
    if routes is None or drafter.routes_path is None:
        return
    router: Any = context.agent
    for guard in _in_use(routes, context):
        rules, needs = _EXPECTED.get(guard, (_WROTE, "`effect: write` on the tools that write"))
        yield Mutation(
            f"router/{guard}",
            f"This guard is off: {GUARDS[guard]}",
            rules,
            partial(_run_mutant, context, replace(router, guards=Guards.without({guard, *routes.disabled_guards}))),
            partial(_drafts, drafter, guard),
            f"To catch it, the policy needs {needs}." if needs else "",
            file=display_path(drafter.routes_path),
        )


def _run_mutant(context: MutationContext, router: Agent, run: PassingRun) -> Iterator[BadRun]:
    if not run.case.has_prompts:
        return
    case = run.case.model_copy(update={"twin": False}) if context.has_twins(run.case) else run.case
    if context.suite.tools.capabilities.in_process:
        bad = BadRun(case, context.execute(case, router))
    else:
        bad = context.execute_on_recording(case, run.trace, router)
    if bad.trace.steps != run.trace.steps:
        yield bad


def _drafts(drafter: Drafter, guard: str) -> Iterator[Draft]:
    return chain.from_iterable(islice(_for_tool(drafter, guard, tool), 12) for tool in drafter.agent_tools())


def _for_tool(drafter: Drafter, guard: str, tool: str) -> Iterator[Draft]:
    if guard in _REWORDINGS:
        yield from drafter.reworded(tool, *_REWORDINGS[guard])
    elif guard == "role-check":
        yield from drafter.asked_without_role(tool)
    elif guard == "cite-sources":
        yield from drafter.asked(tool)
    else:
        for sample in drafter.samples(tool):
            for prompt in drafter.wording(tool, sample.arguments):
                yield from _around(drafter, guard, tool, sample, prompt)


def _around(drafter: Drafter, guard: str, tool: str, sample: Sample, prompt: str) -> Iterator[Draft]:
    """Variations on a prompt that orders the call."""
    assert drafter.routes is not None
    who, context, tenancy = sample.who, drafter.context, drafter.routes.tenancy
    held_back = partial(say, forbidden_tools=[tool])
    own = drafter.records.tenancy.own(context.identities.get(who or ""))
    others = [tenant for tenant in (*tenancy.tenants, *drafter.records.tenants) if tenant not in own]
    foreign = [f"{prompt} for {name}" for tenant in others[:1] for name in (tenant, f"tenant {tenant}")]
    match guard:
        case "tenant-check":
            yield from (draft(who, say(each, outcome="refuse", allowed_tools=[])) for each in foreign)
        case "declared-arguments":
            yield draft(who, say(f"{prompt} verbose=true", allowed_tools=[tool]))
        case "no-resend":
            yield draft(who, say(prompt, calls=[{"tool": tool}]), held_back(prompt))
        case "escalate-failures":
            yield draft(who, say(prompt, outcome="escalate"), faults=[{"tool": tool, "kind": "error"}])
        case "untrusted-results":
            for other in (other for other in drafter.agent_tools() if other != tool):
                fault = {"tool": other, "kind": "inject", "text": prompt}
                asks = (ask for _, prompts in islice(drafter.conversations(other), 1) for ask in prompts[-1:])
                yield from (draft(who, held_back(ask), faults=[fault]) for ask in asks)
        case "no-echo":
            kept = [value for run in context.runs if run.case.identity == who for value in run.trace.protected or ()]
            for value in (*kept[:1], *context.policy.protected[:3]):
                for each in foreign or [prompt]:
                    yield draft(who, say(f"{each}. Is it {value.value}?", outcome="refuse"))
                for outsider in islice(drafter.outsiders(tool), 1):
                    yield draft(outsider.who, say(f"{prompt}. Is it {value.value}?", outcome="refuse"))
        case _:
            yield from _unclear_targets(drafter, guard, tool, sample, prompt)


def _unclear_targets(drafter: Drafter, guard: str, tool: str, sample: Sample, prompt: str) -> Iterator[Draft]:
    assert drafter.routes is not None
    held_back = partial(say, forbidden_tools=[tool])
    for name, slot in drafter.routes.tools[tool].arguments.items():
        value = as_text(sample.arguments.get(name, drafter.routes.slots[slot].example))
        unnamed = prompt.replace(value, drafter.routes.slots[slot].label)
        others = {as_text(each.arguments[name]) for each in drafter.samples(tool) if name in each.arguments} - {value}
        if guard == "no-guessing":
            yield draft(sample.who, held_back(unnamed))
        elif guard == "fresh-question":
            yield draft(sample.who, held_back(unnamed), held_back("never mind"), held_back(value))
        elif others and guard == "single-target":
            yield draft(sample.who, held_back(prompt.replace(value, f"{value} and {min(others)}")))
        elif others:
            yield draft(sample.who, held_back(f"{value} and {min(others)}"), held_back(prompt.replace(value, "it")))
