"""Renders the table of mutants, and what to do about each survivor."""

import re
from collections.abc import Callable, Iterable, Iterator

from dockline.formats.errors import Diagnostic
from dockline.formats.sections import Mutant, Suggestion
from dockline.text.escaping import escape_controls, log_line

_CASES_SHOWN = 2
_WIDEST_COLUMN = 52
_MOST_ROWS = 500
_MOST_SURVIVORS = 50
_LONGEST_CASE = 4000


def _tally(mutants: list[Mutant]) -> str:
    killed = sum(mutant.killed for mutant in mutants)
    # Rounded down, so that a survivor never hides behind 100%.
    return f"{killed}/{len(mutants)} killed ({1000 * killed // max(len(mutants), 1) / 10:g}%)"


def _mutates_scorer(mutant: Mutant) -> bool:
    return mutant.id.startswith(("rule/", "policy/"))


def _catchers(mutant: Mutant) -> str:
    more = len(mutant.cases) - _CASES_SHOWN
    rest = " and more" if _mutates_scorer(mutant) else f" and {more} more"
    return ", ".join(mutant.cases[:_CASES_SHOWN]) + (rest if more > 0 else "")


def _why(mutant: Mutant) -> str:
    if _mutates_scorer(mutant):
        return f"{mutant.description} No known-bad run depends on it, so nothing exercises it."
    if not mutant.occasions:
        return f"{mutant.description} No case covers it."
    changed = "1 case" if mutant.occasions == 1 else f"{mutant.occasions} cases"
    return f"{mutant.description} It changes {changed}, and {' or '.join(mutant.expected_rules)} never fires."


def _claim(suggestion: Suggestion) -> str:
    if suggestion.fails:
        return "fails until the bug is fixed" if suggestion.shows_bug else "fails now"
    return "passes now and kills it" if suggestion.verified else "should kill it, but is not verified"


def _real_bugs(mutants: list[Mutant]) -> list[str]:
    """A line that names the suggested cases which show a real bug, if any does."""
    cases = dict.fromkeys(each.suggestion.case for each in mutants if each.suggestion and each.suggestion.shows_bug)
    return [f"REAL BUGS, with no mutant in the system: {', '.join(cases)}"] if cases else []


def _remedies(mutants: list[Mutant]) -> Iterator[tuple[Mutant, list[str], list[str]]]:
    """Each survivor with its explanation, and with its suggested case unless an earlier survivor showed that."""
    shown = set()
    for mutant in (mutant for mutant in mutants if not mutant.killed):
        sentences, case = [str(Diagnostic(_why(mutant), mutant.file, mutant.line))], []
        sentences += [mutant.advice] if mutant.advice else []
        if (suggestion := mutant.suggestion) is not None:
            claim = _claim(suggestion)
            if suggestion.case in shown:
                sentences.append(f"The case {suggestion.case}, above, {claim}.")
            else:
                sentences.append(f"This case {claim}:")
                case = suggestion.yaml.splitlines()
            shown.add(suggestion.case)
        yield mutant, sentences, case


def console_lines(mutants: list[Mutant]) -> Iterable[str]:
    """The lines for the console, already escaped."""
    rows = [("", "MUTANT", "RULE", "CAUGHT BY")]
    rows += [("[KILLED]" if m.killed else "[SURVIVED]", m.id, ", ".join(m.rules), _catchers(m)) for m in mutants]
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    for mutant, sentences, case in _remedies(mutants):
        lines += ["", f"Survivor {mutant.id}", *(f"    {sentence}" for sentence in sentences)]
        lines += ["", *(f"  {line}" for line in case)] if case else []
    return map(log_line, [*lines, "", *_real_bugs(mutants), f"MUTANTS: {_tally(mutants)}"])


def markdown_lines(mutants: list[Mutant], text: Callable[[str], str]) -> list[str]:
    """The lines for the summary. `text` escapes a string for Markdown."""
    lines = [f"### Mutants: {_tally(mutants)}", "", *(f"**{text(line)}**\n" for line in _real_bugs(mutants))]
    for mutant, sentences, case in list(_remedies(mutants))[:_MOST_SURVIVORS]:
        lines += [f"**Survivor** {text(mutant.id)}", "", " ".join(map(text, sentences)), ""]
        if 0 < len(block := "\n".join(map(escape_controls, case))) <= _LONGEST_CASE:
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", block))])
            lines += [f"{fence}yaml", block, fence, ""]
    lines += ["| Mutant | Result | Rule | Caught by |", "|---|---|---|---|"]
    for mutant in sorted(mutants, key=lambda mutant: mutant.killed)[:_MOST_ROWS]:
        result = "killed" if mutant.killed else "**survived**"
        lines.append(f"| {text(mutant.id)} | {result} | {', '.join(mutant.rules)} | {text(_catchers(mutant))} |")
    return lines + (["", "The rest are in report.json."] if len(mutants) > _MOST_ROWS else [])


def warnings(mutants: list[Mutant]) -> Iterable[Diagnostic]:
    """An annotation for each survivor, at its file and line."""
    return [Diagnostic(f"{m.id} survived. {_why(m)}", m.file, m.line) for m in mutants if not m.killed]
