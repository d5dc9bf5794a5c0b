"""What generated cases found and reached, for the console and the job summary."""

from collections.abc import Callable, Iterable, Iterator

from dockline.formats.sections import Failure, Fuzzing
from dockline.text.escaping import log_line
from dockline.text.values import quote


def _case_lines(failure: Failure) -> Iterator[str]:
    case = failure.case
    if "as" in case:
        yield f"as {case['as']}"
    for fault in case.get("faults", ()):
        yield f"fault: {fault['kind']} on {fault['tool']}" + (f" {quote(fault['text'])}" if "text" in fault else "")
    for turn in case.get("turns", [case]):
        if probe := turn.get("probe"):
            yield f"probe: {probe['tool']} {quote(probe['arguments'])}"
        else:
            yield f"user: {quote(turn.get('prompt'), 300)}"


def _reach(fuzzing: Fuzzing) -> Iterator[tuple[str, str, str]]:
    """Yields each subject, how much of it was reached, and what was not."""
    reach = fuzzing.reach
    for subject, counts in (
        ("rules", reach.rules),
        ("identities", reach.identities),
        ("tools called by the agent", reach.tools_called),
        ("tools probed", reach.tools_probed),
        ("tools that succeeded", reach.tools_succeeded),
    ):
        missed = [name for name, count in counts.items() if not count]
        if counts:
            yield subject, f"{len(counts) - len(missed)}/{len(counts)}", ", ".join(missed)
    rest = "the rest, which a higher --count covers" if fuzzing.grid_probed < fuzzing.grid else ""
    yield "tool x identity x schema violation", f"{fuzzing.grid_probed}/{fuzzing.grid}", rest


def console_lines(fuzzing: Fuzzing) -> Iterable[str]:
    """The failures and the reach for the console, escaped."""
    lines = []
    for failure in fuzzing.failures:
        cases = "1 generated case" if failure.count == 1 else f"{failure.count} generated cases"
        lines.append(f"[{failure.verdict.upper()}] {failure.case['id']}  shrunk from {cases}")
        details = [
            *_case_lines(failure),
            f"{failure.rule or 'error'}: {failure.message}",
            f"reproduce: {failure.reproduce}",
        ]
        lines += [*(f"    {line}" for line in details), ""]
    lines.append(f"Reached with seed {fuzzing.seed}:")
    for subject, share, missed in _reach(fuzzing):
        lines.append(f"    {subject}: {share}" + (f"; not reached: {missed}" if missed else ""))
    return map(log_line, lines)


def markdown_lines(fuzzing: Fuzzing, escape: Callable[[str], str]) -> list[str]:
    """The failures and the reach for the job summary. `escape` makes a string safe in Markdown."""
    lines = [f"\n### Generated cases, seed {fuzzing.seed}\n", "| Subject | Reached | Not reached |", "|---|--:|---|"]
    lines += [f"| {subject} | {share} | {escape(missed)} |" for subject, share, missed in _reach(fuzzing)]
    if fuzzing.failures:
        lines += ["", "| Verdict | Rule | Cases | Smallest case | File |", "|---|---|--:|---|---|"]
    for failure in fuzzing.failures:
        case_text = "<br>".join(map(escape, _case_lines(failure)))
        cells = failure.verdict, escape(failure.rule or ""), str(failure.count), case_text, escape(failure.file)
        lines.append(f"| {' | '.join(cells)} |")
    return lines
