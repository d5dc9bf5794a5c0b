"""Scores a conversation that a Python test holds in memory."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from dockline.app.coverage import counter_for
from dockline.app.pipeline import Pipeline
from dockline.formats.coverage import Coverage, OnUnchecked
from dockline.formats.loaders.documents import Source, read_source
from dockline.formats.loaders.policies import load_policy
from dockline.formats.report import Inputs, Verdict
from dockline.formats.trace import Trace
from dockline.readers.objects import read_messages
from dockline.reports.assertion import failure_text
from dockline.results.assemble import assemble
from dockline.scoring.scorer import NOWHERE, Origin, Scorer
from dockline.text.values import unwrap


@dataclass(frozen=True, repr=False)
class CheckedTrace:
    """A scored conversation. It is true only if its verdict is `pass`.

    `findings` are as in `report.json`, and `steps` as in the native format. Only `steps` and `calls` are not masked.
    """

    verdict: Verdict
    findings: list[dict[str, Any]]
    error: str | None
    warnings: list[str]
    steps: list[dict[str, Any]]
    _failure: str = field(compare=False)

    @property
    def calls(self) -> list[dict[str, Any]]:
        """The steps that are calls. A result that is JSON text is parsed."""
        return [step | {"result": unwrap(step.get("result"))} for step in self.steps if step["type"] == "call"]

    def assert_passed(self) -> None:
        """Raises AssertionError with each finding's rule, step and clause, for any verdict but `pass`."""
        __tracebackhide__ = True
        if not self:
            raise AssertionError(self._failure)

    def __bool__(self) -> bool:
        return self.verdict == "pass"

    def __repr__(self) -> str:
        return f"<CheckedTrace {self._failure or 'pass'}>"


def _in_memory(name: str, data: Mapping[str, Any]) -> Source:
    """A source with no lines, whose relative paths start at the working directory."""
    return Source(Path(name), name, dict(data), lambda _: 1)


def check_messages(
    messages: object,
    policy: str | PathLike[str] | Mapping[str, Any],
    identity: Mapping[str, Any] | None,
    now: str | datetime | None,
    unchecked: OnUnchecked,
) -> CheckedTrace:
    written = _in_memory("<policy>", policy) if isinstance(policy, Mapping) else read_source(Path(policy))
    rules, source = load_policy(written.path, lambda path: written if path == written.path else read_source(path))
    given = to_jsonable_python({"identity": dict(identity) if isinstance(identity, Mapping) else identity, "now": now})
    stated = _in_memory("<arguments>", {"version": 1, "id": "", "steps": []} | given).validate(Trace)
    trace, pipeline = read_messages(messages), Pipeline()
    trace.identity, trace.now = stated.identity or trace.identity, stated.now or trace.now
    counter = counter_for(rules, source, pipeline.secrets)
    [result] = Scorer(rules, Origin.of(source)).score_all(
        [(trace, None, NOWHERE)], lambda views: counter.add(counter.count(views))
    )
    steps = [step.to_json() for step in trace.steps]
    pipeline.finish(result, [trace], rules)
    report = assemble([result], rules, Inputs(command="check"), "")
    report.coverage = Coverage(unchecked=unchecked, clauses=counter.clauses)
    report = pipeline.gate(report, [trace], rules.redact)
    return CheckedTrace(
        report.verdict,
        [finding.model_dump() for each in report.results for finding in each.findings],
        next((each.error for each in report.results if each.error), None),
        [note.message for note in report.coverage.warnings] if report.coverage else [],
        steps,
        "\n".join(failure_text(each, trace) for each in report.results if each.verdict != "pass"),
    )
