"""`dockline review`."""

from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import output
from dockline.cli.gating import ReviewsOption
from dockline.cli.output import DEFAULT_OUT
from dockline.formats.base import digest
from dockline.formats.errors import InputError, unknown_name_message
from dockline.formats.report import Result
from dockline.text.escaping import log_line, shell_words
from dockline.text.values import quote


def review(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Ids, or patterns of them.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Sign it off, so that it passes.")] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Turn it down, so that it fails.")] = False,
    why: Annotated[str | None, typer.Option(help="The reason for the decision.")] = None,
    by: Annotated[str | None, typer.Option(help="Who decides. By default, git's user.")] = None,
    expires: Annotated[str | None, typer.Option(metavar="DATE", help="The last day on which it holds.")] = None,
    out: Annotated[Path, typer.Option(help="The last report, or its folder. It is left as it is.")] = DEFAULT_OUT,
    reviews: ReviewsOption = None,
) -> None:
    """List what waits for a person, or record a decision."""
    from dockline.gate.sign_offs import store
    from dockline.gate.sign_offs.apply import new_decisions, with_decisions
    from dockline.reports.timeline import describe
    from dockline.results.differences import normalised_steps, runs_of
    from dockline.results.stored import load_stored

    stored = load_stored(out)
    inputs = stored.report.inputs
    file = reviews or (Path(inputs.reviews) if inputs.reviews else store.file_beside(Path(inputs.suite or "dockline")))
    results = with_decisions(stored.report.results, store.read_decisions(file) if file.exists() else [], store.today())
    if accept or reject or (why, by, expires) != (None, None, None):
        if not ids or accept == reject or not (why and why.strip()):
            raise InputError("a decision takes an ID, one of --accept and --reject, and --why TEXT")
        rulings = new_decisions(_chosen(results, ids), accept, why, _git_user() if by is None else by, expires)
        store.record(file, rulings)
        output.say(log_line(f"{ruling.decision}ed: {ruling.id}") for ruling in rulings)
        output.say([log_line(f"Recorded in {file}. Commit it, and run the gate again.")])
        return
    listed = _chosen(results, ids) if ids else [result for result in results if result.verdict == "review"]
    for result in listed:
        output.show_result(result)
        # A decision covers every run, so each different one is shown.
        runs = {digest(normalised_steps(trace)): trace for trace in runs_of(result, stored.trace_of)} if ids else {}
        for number, trace in enumerate(runs.values(), start=1):
            output.say([f"  Behaviour {number} of {len(runs)}:"] if len(runs) > 1 else [])
            output.say(log_line(f"{n:>6}  {describe(step)}") for n, step in enumerate(trace.steps))
    if not ids:
        command = listed and f"{output.command_name()} {shell_words('review', listed[0].id)} --accept --why TEXT"
        waiting = f"{len(listed)} to review. Decide with, for example: {command}"
        output.say([log_line(waiting) if listed else "Nothing waits for a review."])


def _chosen(results: list[Result], patterns: list[str]) -> list[Result]:
    by_id, chosen = {result.id: result for result in results}, dict[str, Result]()
    for pattern in patterns:
        waiting = (r.id for r in results if r.scored_verdict == "review" and fnmatchcase(r.id, pattern))
        if not (names := [pattern] if pattern in by_id else list(waiting)):
            raise InputError(unknown_name_message("result", pattern, by_id))
        chosen |= {name: by_id[name] for name in names}
    return list(chosen.values())


def _git_user() -> str:
    from dockline.gate.loosening.tree import git

    name, mail = (
        git(Path(), "config", key).stdout.decode(errors="replace").strip() for key in ("user.name", "user.email")
    )
    if not name and not mail:
        raise InputError(f"git has no {quote('user.name')}; say who decides with --by")
    return f"{name} <{mail}>" if name and mail else name or mail
