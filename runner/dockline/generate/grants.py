"""Approvals for generated cases. A denial would stop a call before it met the guard that the case is there to test."""

from collections.abc import Iterable, Mapping
from typing import Any

from dockline.formats.case import Case
from dockline.formats.policy import Policy
from dockline.generate.drafts import Draft

Grants = Mapping[str, dict[str, Any]]


def standing_grants(policy: Policy, cases: Iterable[Case]) -> Grants:
    """For each tool that the policy or a case shows to need approvals, an entry that grants all its calls."""
    listed = [approval for case in cases for approval in case.approvals]
    tools = [*(name for name, tool in policy.tools.items() if tool.needs_approval), *(each.tool for each in listed)]
    answers = {each.tool: {"answer": each.answer} for each in listed if each.grant and each.answer is not None}
    return {
        tool: {"tool": tool, "grant": True, "every": True, "required": False} | answers.get(tool, {}) for tool in tools
    }


def with_grants(draft: Draft, grants: Grants) -> Draft:
    """The draft with the grants that its turns may need. A prompt may lead to any tool."""
    turns = draft.get("turns") or [draft]
    needed = [
        grant
        for tool, grant in grants.items()
        if any("probe" not in turn or turn["probe"]["tool"] == tool for turn in turns)
    ]
    return draft | {"approvals": needed} if needed and "approvals" not in draft else draft
