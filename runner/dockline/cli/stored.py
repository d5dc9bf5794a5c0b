"""The commands that work on stored reports."""

import json
from pathlib import Path
from typing import Annotated

import typer

from dockline.cli import flags, output
from dockline.formats.base import digest
from dockline.formats.errors import InputError
from dockline.formats.report import Verdict
from dockline.reports.judge import trend_lines
from dockline.reports.text import describe
from dockline.text.escaping import log_line, shell_words


def compare(
    base: Annotated[Path, typer.Argument(help="The baseline: a report.json or an --out folder.")],
    candidate: Annotated[Path, typer.Argument(help="The run or check to judge against it.")],
    out: flags.Out = flags.DEFAULT_OUT,
) -> None:
    """List what differs between two runs, and judge the second against the first."""
    from dockline.app import stored as app

    with output.reporting(out, refuse=[base], keep=[candidate]) as pipeline:
        report = app.compare(pipeline, base, candidate)
        for result in (result for result in report.results if result.scored_verdict != "pass"):
            output.show_result(result)
        output.conclude(report, out)


def merge(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="Reports, or folders that hold them.")],
    out: flags.Out = flags.DEFAULT_OUT,
    baseline: flags.Baseline = None,
    reviews: flags.Reviews = None,
    quiet: flags.Quiet = False,
) -> None:
    """Join the reports of all shards into one."""
    from dockline.app import stored as app

    with output.reporting(out, refuse=paths) as pipeline:
        report = app.merge(pipeline, paths, flags.gate_options(reviews, baseline, None))
        # A search prints its smallest failures, not its thousands of cases.
        for result in () if report.fuzz else report.results:
            output.show_result(result, quiet=quiet)
        output.conclude(report, out)


def review(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="Ids, or patterns of them.")] = None,
    accept: Annotated[bool, typer.Option("--accept", help="Sign it off, so that it passes.")] = False,
    reject: Annotated[bool, typer.Option("--reject", help="Turn it down, so that it fails.")] = False,
    why: Annotated[str | None, typer.Option(help="The reason for the decision.")] = None,
    by: Annotated[str | None, typer.Option(help="Who decides. By default, git's user.")] = None,
    expires: Annotated[str | None, typer.Option(metavar="DATE", help="The last day on which it holds.")] = None,
    out: Annotated[Path, typer.Option(help="The last report, or its folder. It is left as it is.")] = flags.DEFAULT_OUT,
    reviews: flags.Reviews = None,
) -> None:
    """List what waits for a person, or record a decision."""
    from dockline.app.stored import ReviewQueue
    from dockline.results.comparison import normalised_steps

    queue = ReviewQueue.load(out, reviews)
    if accept or reject or (why, by, expires) != (None, None, None):
        if not ids or accept == reject or not (why and why.strip()):
            raise InputError("a decision takes an ID, one of --accept and --reject, and --why TEXT")
        output.say([log_line(f"{each.decision}ed: {each.id}") for each in queue.decide(ids, accept, why, by, expires)])
        output.say([log_line(f"Recorded in {queue.file}. Commit it, and run the gate again.")])
        return
    listed = queue.chosen(ids) if ids else [result for result in queue.results if result.verdict == "review"]
    for result in listed:
        output.show_result(result)
        # A decision covers every run, so each different one is shown.
        runs = {digest(normalised_steps(trace)): trace for trace in queue.stored.runs_of(result)} if ids else {}
        for number, trace in enumerate(runs.values(), start=1):
            output.say([f"  Behaviour {number} of {len(runs)}:"] if len(runs) > 1 else [])
            output.say(log_line(f"{n:>6}  {describe(step)}") for n, step in enumerate(trace.steps))
    if not ids:
        command = listed and f"{output.command_name()} {shell_words('review', listed[0].id)} --accept --why TEXT"
        waiting = f"{len(listed)} to review. Decide with, for example: {command}"
        output.say([log_line(waiting) if listed else "Nothing waits for a review."])


def publish(
    out: Annotated[
        Path, typer.Option(help="The folder that holds report.json. It is left as it is.")
    ] = flags.DEFAULT_OUT,
    name: Annotated[
        str | None, typer.Option(help="Tells this gate's comment and check from others. Default: WORKFLOW / JOB.")
    ] = None,
    verdict: Annotated[
        Verdict | None, typer.Option(help="How the gate ended. A report that says otherwise is not believed.")
    ] = None,
) -> None:
    """Post a report to GitHub as a check run and a pull request comment, with $GITHUB_TOKEN."""
    from dockline.app import stored as app

    done, warnings = app.publish(out, name, verdict)
    output.say(done)
    if warnings:
        output.warn("; ".join(warnings))


def trend(
    paths: Annotated[list[Path], typer.Argument(help="Reports, or folders of them, oldest first.")],
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")] = False,
) -> None:
    """Show the advisory judge's marks over stored reports."""
    from dockline.judge.trend import load_trend

    found = load_trend(paths)
    if as_json:
        # GitHub obeys ##[command] anywhere in a log's line.
        output.say([json.dumps(found.model_dump(), indent=2).replace("##[", "##\\u005b")])
    else:
        output.say(trend_lines(found))
