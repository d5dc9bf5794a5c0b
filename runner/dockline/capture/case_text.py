"""A captured case as a file that a reviewer can read by itself."""

from typing import Any

from dockline.formats.report import Result
from dockline.generate.yaml_text import Noted, Verbatim, render
from dockline.reports.text import heading

_MOST_FINDINGS = 10
_HEADER = "Written by `dockline capture`. Secrets and personal details have stand-ins where they could be recognised."
_NOTES = {
    "system": "What the agent was told. If the suite's agent has a system prompt, that one is used.",
    "expect": "A draft, from what went well before the first mistake. Add what the agent should have done next.",
    "world": (
        "The tools answer from here, by name and equal arguments. An entry with no `arguments` answers every other "
        "call of its tool. A call with no entry gets an error, and the case goes to review."
    ),
    "incident": "The run as it happened. The case fails if the policy stops catching it by a rule under `breaks`.",
}


def _readable(value: Any, depth: int) -> Any:
    """Text with lines or quotes becomes a literal block, which needs no escapes."""
    if isinstance(value, dict):
        return {key: _readable(member, depth + 1) for key, member in value.items()}
    if isinstance(value, list):
        return [_readable(member, depth + 1) for member in value]
    if not isinstance(value, str) or not ("\n" in value or '"' in value):
        return value
    body = value.removesuffix("\n")
    if not body or body != body.strip() or not body.replace("\n", "").isprintable():
        return value
    lines = (line and "  " * depth + line for line in body.split("\n"))
    return Verbatim("\n".join(["|-" if body == value else "|", *lines]))


def case_text(case: dict[str, Any], result: Result) -> str:
    failures = [f"{heading(finding)}: {finding.message}" for finding in result.findings if finding.level == "fail"]
    noted = {key: Noted(value, [_NOTES[key]]) if key in _NOTES else value for key, value in _readable(case, 2).items()}
    return render({"version": 1, "cases": [noted]}, _HEADER, *failures[:_MOST_FINDINGS])
