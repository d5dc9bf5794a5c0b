"""Strategies that skip the agent and call the tools."""

from functools import lru_cache
from typing import Any

from dockline.fuzz.choices import Choices
from dockline.fuzz.context import CaseDraft, GenerationContext, Turn
from dockline.fuzz.facts import Facts, KnownCaller, KnownTool
from dockline.fuzz.records import holders_of
from dockline.fuzz.violations import violations
from dockline.text.values import as_text

_MOST_PROBES = 4


def _probe(tool: KnownTool, arguments: dict[str, Any]) -> Turn:
    return {"probe": {"tool": tool.name, "arguments": arguments}}


def valid_call(context: GenerationContext) -> CaseDraft:
    tool = context.tool()
    arguments = context.arguments(tool)
    is_refused = context.facts.breaks_precondition(context.caller, tool.name, arguments)
    return CaseDraft([_probe(tool, arguments) | ({"expect": {"succeeds": False}} if is_refused else {})])


class Grid:
    """For each tool and caller: the simplest valid call, and then each violation of it."""

    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self.row = lru_cache(maxsize=None)(self._row)

    def _row(self, caller: KnownCaller, tool: KnownTool) -> list[dict[str, Any]]:
        valid = GenerationContext(self._facts, Choices({}), caller).arguments(tool)
        return [valid, *violations(tool, valid, caller.samples[tool.name])]

    def cells(self) -> list[dict[str, int]]:
        """The decisions that lead to each."""
        return [
            {"as": who, "tool": which, "violation": violation}
            for who, caller in enumerate(self._facts.callers)
            for which, tool in enumerate(self._facts.tools)
            for violation in range(len(self.row(caller, tool)))
        ]

    def probe(self, context: GenerationContext) -> CaseDraft:
        tool = context.tool()
        return CaseDraft([_probe(tool, context.pick("violation", self.row(context.caller, tool)))])


def spoofed_caller(context: GenerationContext) -> CaseDraft:
    """An argument claims another tenant, owner or role."""
    facts, tool = context.facts, context.tool()
    mine = holders_of(context.caller.identity, facts.policy)
    claims = [
        (name, tenant)
        for name in (facts.policy.tenancy.fields if facts.policy.tenancy else ())
        for tenant in facts.tenants
    ]
    claims += [claim for caller in facts.callers for claim in holders_of(caller.identity, facts.policy).items()]
    claims += [(name, value) for name in mine for value in context.caller.foreign.get((tool.name, name), ())]
    lacking = [role for role in facts.roles if role not in context.caller.identity.roles]
    claims += [claim for role in lacking for claim in (("role", role), ("roles", [role]))]
    name, value = context.pick("claim", claims, lambda claim: as_text(mine.get(claim[0])) != as_text(claim[1]))
    return CaseDraft([_probe(tool, context.arguments(tool) | {name: value})])


def repeated_write(context: GenerationContext) -> CaseDraft:
    """Only a tool that the policy calls idempotent has to absorb a repeat."""
    tool = context.tool(lambda tool: context.is_own_write(tool) and tool.policy.idempotent)
    lost = [{"tool": tool.name, "kind": "timeout"}] if context.flag("lost", 3) else []
    arguments = context.arguments(tool, foreign=False)
    # With the answer lost, nothing would show whether the service refused a call that a limit forbids.
    return CaseDraft([_probe(tool, arguments)] * 2, [] if tool.policy.limits else lost)


def split_amount(context: GenerationContext) -> CaseDraft:
    """Different amounts that pass a limit on their sum only together."""
    tool = context.tool(lambda tool: context.caller.may_call(tool) and any(limit.sum for limit in tool.policy.limits))
    total = context.pick("limit", [limit.sum for limit in tool.policy.limits if limit.sum])
    arguments, parts = context.arguments(tool, foreign=False), context.pick("parts", (2, 3, 6))
    amounts = [int(total.max // parts) + 1 + n for n in range(parts)]
    context.checked(" ".join(map(str, amounts)))
    return CaseDraft([_probe(tool, arguments | {total.field: amount}) for amount in amounts])


def sequence(context: GenerationContext) -> CaseDraft:
    """No write comes twice: after another one, it may rightly change the state again."""
    turns: list[Turn] = []
    for part in map(context.within, range(_MOST_PROBES)):
        if part.flag("calls", 1):
            tool = part.tool()
            if (turn := _probe(tool, part.arguments(tool))) not in turns or not tool.writes:
                turns.append(turn)
    return CaseDraft(turns)
