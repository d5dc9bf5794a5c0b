"""JUnit XML. Whatever is not a pass is a failure or an error, never a skip."""

from collections import Counter
from collections.abc import Iterator
from xml.etree import ElementTree

from junit_xml import TestCase, TestSuite

from dockline.formats.report import Counts, Report, Result
from dockline.reports.text import cause, details, heading, urgency
from dockline.text.escaping import escape_controls

MAX_LISTED = 5000


def _case(result: Result, group: str) -> TestCase:
    lines = [escape_controls(line) for line in details(result)]
    case = TestCase(
        escape_controls(result.id),
        classname=f"dockline.{group}",
        # junit-xml leaves a zero time out, and some consumers require the attribute.
        elapsed_sec=max((result.latency_ms or 0) / 1000, 1e-6),
        file=result.file and escape_controls(result.file),
        line=result.line,
        stdout="\n".join(lines) if result.verdict == "pass" else None,
    )
    body = "\n".join([*lines, *([escape_controls(f"reproduce: {result.reproduce}")] if result.reproduce else [])])
    if result.verdict == "fail":
        decisive = result.findings[0]
        case.add_failure_info(escape_controls(f"{heading(decisive)}: {decisive.message}"), body, cause(result))
    elif result.verdict != "pass":
        case.add_error_info(lines[0], body, result.verdict)
    return case


def _unlisted(report: Report, listed: list[Result]) -> Iterator[TestCase]:
    """Entries that count the results which are left out. Only passes may be left out without a failure."""
    counts, shown = report.summary, Counts.of(Counter(result.verdict for result in listed))
    fail, error, review = counts.fail - shown.fail, counts.error - shown.error, counts.review - shown.review
    if missed := fail + error + review:
        case = TestCase(f"{missed} more did not pass", classname="dockline", elapsed_sec=1e-6)
        message = f"{fail} failed, {error} in error, {review} to review; report.json lists them"
        case.add_failure_info(message, message, "not-listed")
        yield case
    if passed := counts.passed - shown.passed:
        yield TestCase(f"{passed} more passed", classname="dockline", elapsed_sec=1e-6)


def _mutants(report: Report) -> Iterator[TestCase]:
    """One entry for each mutant. A survivor is a failure unless --min-kill allowed it."""
    for mutant in report.mutants or ():
        case = TestCase(escape_controls(mutant.id), classname="dockline.mutants", elapsed_sec=1e-6)
        if not mutant.killed and report.verdict == "fail":
            message = escape_controls(f"no case catches this: {mutant.description}")
            case.add_failure_info(message, message, "survived")
        yield case


def render(report: Report) -> str:
    listed = report.results if len(report.results) <= MAX_LISTED else sorted(report.results, key=urgency)[:MAX_LISTED]
    groups: dict[str, list[TestCase]] = {}
    for result in listed:
        group = escape_controls(result.category or report.policy.name)
        groups.setdefault(group, []).append(_case(result, group))
    for case in _unlisted(report, listed):
        groups.setdefault("not listed", []).append(case)
    for case in _mutants(report):
        groups.setdefault("mutants", []).append(case)
    # junit-xml's own writer would search all the text again for the characters that are already escaped.
    root = ElementTree.Element("testsuites")
    root.extend(TestSuite(name, cases).build_xml_doc() for name, cases in groups.items())
    for key in ("disabled", "errors", "failures", "tests", "time"):
        root.set(key, str(sum((float if key == "time" else int)(suite.attrib[key]) for suite in root)))
    return ElementTree.tostring(root, encoding="unicode") + "\n"
