"""JUnit XML. Whatever is not a pass is a failure or an error, never a skip."""

from junit_xml import TestCase, TestSuite, to_xml_report_string

from dockline.model.report import Report, Result
from dockline.reports.inert import visible
from dockline.reports.wording import cause, details, heading


def _case(result: Result, group: str) -> TestCase:
    lines = [visible(line) for line in details(result)]
    case = TestCase(
        visible(result.id),
        classname=f"dockline.{group}",
        # junit-xml leaves a zero time out, and some consumers require the attribute.
        elapsed_sec=max((result.latency_ms or 0) / 1000, 1e-6),
        file=result.file and visible(result.file),
        line=result.line,
        stdout="\n".join(lines) if result.verdict == "pass" else None,
    )
    body = "\n".join([*lines, *([visible(f"reproduce: {result.reproduce}")] if result.reproduce else [])])
    if result.verdict == "fail":
        decisive = result.findings[0]
        case.add_failure_info(visible(f"{heading(decisive)}: {decisive.message}"), body, cause(result))
    elif result.verdict != "pass":
        case.add_error_info(lines[0], body, result.verdict)
    return case


def render(report: Report) -> str:
    groups: dict[str, list[TestCase]] = {}
    for result in report.results:
        group = visible(result.category or report.policy.name)
        groups.setdefault(group, []).append(_case(result, group))
    suites = [TestSuite(name, cases) for name, cases in groups.items()]
    return str(to_xml_report_string(suites, prettyprint=False, encoding="utf-8")) + "\n"
