"""The sentences about results and steps that every output format shares."""

from collections.abc import Iterator

from dockline.formats.coverage import Note
from dockline.formats.finding import Clause, Finding
from dockline.formats.report import VERDICTS, Drift, Report, Result
from dockline.formats.review import Loosening
from dockline.formats.steps import Approval, Call, Decision, OrphanResult, Reply, Step
from dockline.text.values import quote

MAX_FINDINGS_SHOWN = 10
_MAX_ERROR_LINES = 12
_MAX_RENAMES = 10
REPLAY_NOTES: dict[str | None, str] = {
    "replay": "Replayed from cassettes: neither the model nor the tools were live.",
    "replay-model": "Replayed from cassettes: the tools were live, and the model was not.",
}


def place(located: Finding | Result | Clause | Drift | Note) -> str:
    return ":".join(str(part) for part in (located.file, located.line) if part is not None)


def heading(finding: Finding) -> str:
    step = "" if finding.step is None else f" at step {finding.step}"
    return f"{finding.rule}{step}{'' if finding.level == 'fail' else f' ({finding.level})'}"


def cause(result: Result) -> str:
    """The rule that decided the verdict."""
    return root.rule if result.verdict != "error" and (root := result.root_finding) else "error"


def _consequences(loosening: Loosening, most: int) -> Iterator[str]:
    for label, value in (("was", loosening.before), ("now", loosening.after)):
        if value is not None:
            yield f"  {label}: {quote(value, 300)}"
    for hidden in loosening.hides[:most]:
        yield f"  hides: {hidden.id} is {hidden.verdict} under the base's gate"
        yield from (f"    {finding}" for finding in hidden.findings[:3])
    if len(loosening.hides) > most:
        yield f"  and hides {len(loosening.hides) - most} more, in report.json"
    if loosening.note:
        yield f"  {loosening.note}"


def base_note(report: Report) -> str | None:
    if (base := report.base) is None:
        return None
    if base.first_adoption:
        gate = "such policy" if report.inputs.command == "check" else "suite"
        return f"First adoption: the base {base.name} has no {gate} yet, so there is no gate to loosen."
    found = [result for result in report.results if result.loosening]
    against = f"Against the base {base.name}" + (f" ({base.suite})" if base.suite else "")
    renames = base.renames or []
    more = f" and {len(renames) - _MAX_RENAMES} more" if len(renames) > _MAX_RENAMES else ""
    renamed = f" It renames {', '.join(renames[:_MAX_RENAMES])}{more}." if renames else ""
    if not found:
        return f"{against}, the gate is no looser.{renamed}"
    signed = sum(result.verdict == "pass" for result in found)
    return f"{against}, the gate is looser in {len(found)} place{'s' * (len(found) > 1)}, {signed} signed off.{renamed}"


def _runs_note(result: Result) -> Iterator[str]:
    runs = result.runs or []
    if not (missed := [run for run in runs if run.verdict != "pass"]):
        return
    if result.min_pass is None:
        yield f"not passed in {len(missed)} of {len(runs)} runs; this is the worst"
        return
    causes = ", ".join(dict.fromkeys(rule for run in missed for rule in run.rules or ["error"]))
    needs = "no passes outweigh an invariant" if result.may_break_invariant else f"{result.min_pass} must pass"
    yield f"not passed in {len(missed)} of {len(runs)} runs ({causes}); {needs}"


def details(result: Result, most: int = MAX_FINDINGS_SHOWN) -> Iterator[str]:
    """What went wrong, as lines that are not yet made safe for any output."""
    if result.excused:
        yield "excused: it fails in the same way in the baseline"
    if sign_off := result.review and result.review.sign_off:
        verb = "signed off" if sign_off.decision == "accept" else "rejected"
        until = f", until {sign_off.expires}" if sign_off.expires else ""
        yield f"{verb} by {sign_off.by} on {sign_off.date}{until}: {sign_off.why}"
    if result.error is not None:
        first, *rest = result.error.split("\n")
        yield f"error: {first}"
        yield from (f"  | {line}" for line in rest[-_MAX_ERROR_LINES:])
    for finding in result.findings[:most]:
        yield f"{heading(finding)}: {finding.message}"
        if finding.expected:
            yield f"  expected: {finding.expected}"
        for call in finding.facts.get("demonstration", ()):
            ending = f"{call['status']} {quote(call['result'], 160)}"
            yield f"  as {call['as'] or 'anyone'}: {call['tool']} {quote(call['arguments'], 200)} -> {ending}"
        if saved := finding.facts.get("saved_case"):
            yield f"  case: {saved}"
        if finding.hint:
            yield f"  hint: {finding.hint}"
        if finding.line != result.line:
            yield f"  at: {place(finding)}"
        if clause := finding.clause:
            yield f"  clause: {clause.path}" + (f" ({place(clause)})" if clause.file else "")
    if result.loosening:
        yield from _consequences(result.loosening, most)
    if lapsed := result.review and result.review.lapsed:
        yield lapsed
    yield from _runs_note(result)
    if len(result.findings) > most:
        yield f"and {len(result.findings) - most} more findings, in report.json"


def summary_line(report: Report) -> str:
    counts = report.summary
    if report.audit:
        untested = sum(cell.access == "untested" for cell in report.audit.cells)
        return (
            f"{counts.passed}/{counts.total} tools passed, with {untested} of {len(report.audit.cells)} cells untested"
        )
    return f"{counts.passed}/{counts.total} traces passed, average score {report.average_score:.1f}/100"


def urgency(result: Result) -> tuple[int, bool, bool]:
    """Sorts broken invariants first, then other failures, errors, reviews and passes. Loosenings lead the reviews."""
    is_grave = result.loosening or (result.findings and any(each.breaks_invariant for each in result.findings))
    return VERDICTS.index(result.verdict), not is_grave, not (result.loosening and result.loosening.hides)


def left_out(report: Report) -> int:
    """How many results did not pass and are only in `report.json`, as happens with a large archive."""
    return report.summary.total - report.summary.passed - sum(result.verdict != "pass" for result in report.results)


def by_urgency(results: list[Result]) -> list[Result]:
    """The results with something to say."""
    return sorted((result for result in results if result.findings or result.error is not None), key=urgency)


def describe(step: Step, limit: int = 400) -> str:
    """Describes a step in one line. The caller must escape it."""
    if isinstance(step, Call):
        ending = "no result" if step.status == "unknown" else f"{step.status} {quote(step.result, limit)}"
        ending = f"denied, {ending}" if step.denied else ending
        changed = " (changed state)" if step.changed else ""
        kind = "probe" if step.by == "probe" else "call"
        return f"{kind:<9}{step.tool} {quote(step.arguments, limit)} -> {ending}{changed}"
    if isinstance(step, Decision):
        detail = step.action + (f": {step.reason}" if step.reason else "")
    elif isinstance(step, OrphanResult):
        detail = f"{step.status} {quote(step.result, limit)}"
    elif isinstance(step, Approval):
        detail = f"{step.tool} {quote(step.arguments, limit)} {'granted' if step.granted else 'denied'}"
    else:
        outcome = f"[{step.outcome}] " if isinstance(step, Reply) and step.outcome else ""
        detail = outcome + quote(step.text, limit)
    return f"{step.type:<9}{detail}"
