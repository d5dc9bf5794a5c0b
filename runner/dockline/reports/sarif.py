"""SARIF 2.1.0, within what GitHub's code scanning accepts."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from dockline.formats.coverage import UNCHECKED
from dockline.formats.finding import Finding
from dockline.formats.report import Report, Result
from dockline.formats.review import LOOSENING
from dockline.formats.rule_table import FAMILY_OF, INVARIANTS, LOW_SCORE, RULE_TABLE
from dockline.reports.text import by_urgency, heading, left_out
from dockline.text.escaping import escape_controls
from dockline.text.values import shorten

SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
# GitHub keeps 5,000 results of a run, and refuses a file over 10 MB.
MAX_RESULTS = 5000
MAX_BYTES = 9_000_000
UNFINISHED = "error"
# GitHub's uploader computes `primaryLocationLineHash` itself, and warns of each result that has another value.
FINGERPRINT = "docklineFinding/v1"
SUMMARIES = {
    **{entry.id: entry.summary for entry in RULE_TABLE},
    LOW_SCORE: "The weighted score is under the policy's floor.",
    LOOSENING: "A change lets the gate pass more than it did, so a person has to sign it off.",
    UNCHECKED: "A clause judged nothing, or none of the agent's calls was seen.",
    UNFINISHED: "The trace could not be run or read to the end.",
}
_ADVICE = {
    UNCHECKED: "The message gives the cause.",
    LOOSENING: "`dockline review` records a decision.",
    UNFINISHED: "The message gives the cause.",
}
_LEVELS = {"fail": "error", "review": "warning", "warn": "note"}
_MAX_LINE = 600
_STEP_NUMBER = re.compile(r"\Asteps\[\d+\]")
# In a message, `{0}` is a placeholder and `[text](target)` a link.
_AS_TEXT = str.maketrans({"{": "{{", "}": "}}", "[": "\\[", "]": "\\]", "\\": "\\\\"})


def render(report: Report) -> str:
    noted = by_urgency(report.results)
    kept: list[str] = []
    size = 0
    for entry in _Entries(report).of(noted):
        text = json.dumps(entry)
        if len(kept) == MAX_RESULTS or (size := size + len(text)) > MAX_BYTES:
            break
        kept.append(text)
    omitted = sum(len(each.findings) + (each.error is not None) for each in noted) - len(kept) + left_out(report)
    invocation: dict[str, Any] = {"executionSuccessful": not report.summary.error}
    if omitted:
        message = f"{omitted} less urgent results are left out; see report.json."
        invocation["toolExecutionNotifications"] = [{"level": "warning", "message": {"text": message}}]
    run = {
        "tool": {"driver": {"name": "Dockline", "version": report.dockline, "rules": list(map(_rule, SUMMARIES))}},
        "invocations": [invocation],
        "results": [],
    }
    head = json.dumps({"$schema": SCHEMA, "version": "2.1.0", "runs": [run]}).removesuffix("]}]}")
    return head + "\n" + ",\n".join(kept) + "\n]}]}\n"


def _rule(rule: str) -> dict[str, Any]:
    is_invariant = rule in INVARIANTS
    weight = " It is an invariant, which no score, baseline or sign-off excuses." if is_invariant else ""
    advice = _ADVICE.get(rule, f"`dockline explain {rule}` describes the rule and its repair.")
    return {
        "id": rule,
        "shortDescription": {"text": SUMMARIES[rule]},
        "fullDescription": {"text": SUMMARIES[rule] + weight},
        "help": {"text": advice},
        "defaultConfiguration": {"level": "error"},
        "properties": {"tags": [*["invariant"] * is_invariant, FAMILY_OF.get(rule, "run")]},
    }


def _message(*lines: str | None) -> dict[str, str]:
    return {"text": "\n".join(shorten(escape_controls(line), _MAX_LINE).translate(_AS_TEXT) for line in lines if line)}


class _Entries:
    def __init__(self, report: Report) -> None:
        self._default_file = report.inputs.suite or report.inputs.policy or "."
        self._workspace = Path(os.environ.get("GITHUB_WORKSPACE") or ".").resolve()
        self._uri = cache(self._relative)
        self._seen: Counter[str] = Counter()

    def of(self, results: list[Result]) -> Iterator[dict[str, Any]]:
        for result in results:
            for finding in result.findings:
                yield self._entry(result, finding)
            if result.error is not None:
                yield self._entry(result, Finding(rule=UNFINISHED, level="fail", message=result.error))

    def _entry(self, result: Result, finding: Finding) -> dict[str, Any]:
        clause = finding.clause
        located = finding if finding.file else result
        entry: dict[str, Any] = {
            "ruleId": finding.rule,
            "level": _level(result, finding),
            "message": _message(
                f"{shorten(result.id, 200)}: {heading(finding)}: {finding.message}",
                finding.expected and f"expected: {finding.expected}",
                f"clause: {clause.path}" if clause else None,
                result.reproduce and f"reproduce: {result.reproduce}",
            ),
            "locations": [self._location(located.file or self._default_file, located.line)],
            "partialFingerprints": {FINGERPRINT: self._fingerprint(result, finding)},
        }
        if clause and clause.file:
            related = self._location(clause.file, clause.line) | {"id": 1, "message": _message(clause.path)}
            entry["relatedLocations"] = [related]
        return entry

    def _fingerprint(self, result: Result, finding: Finding) -> str:
        """The same after a line, a step or the wording has moved, so that a consumer can follow a finding."""
        parts = result.id, finding.rule, finding.clause and finding.clause.path, _STEP_NUMBER.sub("", finding.at or "")
        key = hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:32]
        self._seen[key] += 1
        return f"{key}:{self._seen[key]}"

    def _location(self, file: str, line: int | None) -> dict[str, Any]:
        line = max(line or 1, 1)
        region = {"startLine": line, "startColumn": 1, "endLine": line, "endColumn": 2}
        return {"physicalLocation": {"artifactLocation": {"uri": self._uri(file)}, "region": region}}

    def _relative(self, file: str) -> str:
        """GitHub reads a relative path from the repository's root, whatever the working directory."""
        try:
            path = Path(os.path.relpath(Path(file).resolve(), self._workspace))
        except ValueError:  # On another drive, or no possible name of a file.
            path = Path(Path(file).name)
        return quote(path.as_posix(), errors="backslashreplace")


def _level(result: Result, finding: Finding) -> str:
    """What a baseline or a sign-off lets pass must not fail the check again as an alert."""
    if result.verdict == "pass":
        return "note"
    sign_off = result.review.sign_off if result.review else None
    is_rejected = sign_off is not None and sign_off.decision == "reject"
    return "error" if is_rejected and finding.level == "review" else _LEVELS[finding.level]
