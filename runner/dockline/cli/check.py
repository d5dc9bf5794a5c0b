"""The commands that read recorded traces: `check`, `convert` and `capture`."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from dockline.cli import flags, output
from dockline.cli.flags import Paths, ReadFlags, with_reading_flags
from dockline.formats.coverage import OnUnchecked
from dockline.formats.errors import InputError
from dockline.formats.report import EXIT_CODES
from dockline.text.escaping import log_line, option, shell_words

# One process gathers all results, and it keeps up with about this many workers.
_MAX_DEFAULT_JOBS = 8
_LIMITS = (
    "Read the file before you commit it. Details are found by the names of fields and by their look, so a name that "
    "appears only in prose is still there. Add what was missed with --redact-value or --redact-field."
)


@with_reading_flags
def check(
    paths: Paths,
    reading: ReadFlags,
    policy: Annotated[Path, typer.Option(help="The policy to score against.")],
    out: flags.Out = flags.DEFAULT_OUT,
    ids: Annotated[list[str] | None, typer.Option("--id", help="Score only the trace with this id.")] = None,
    jobs: Annotated[
        int | None, typer.Option(min=1, max=256, help="Processes for a large archive. By default, one to a core.")
    ] = None,
    shard: flags.ShardText = None,
    base: flags.Base = None,
    baseline: flags.Baseline = None,
    reviews: flags.Reviews = None,
    unchecked: Annotated[
        OnUnchecked, typer.Option(help="What a clause does whose field never appears. `error` is exit 3.")
    ] = "warn",
    quiet: flags.Quiet = False,
) -> None:
    """Score recorded traces."""
    from dockline.app import check as app
    from dockline.check import CheckOptions

    with output.reporting(out, refuse=[*paths, policy], reads_folder=True) as pipeline:
        options = CheckOptions(
            reading=reading(),
            ids=ids or (),
            unchecked=unchecked,
            shard=flags.shard_of(shard),
            jobs=jobs or min(_cores(), _MAX_DEFAULT_JOBS),
            command=output.command_name(),
            describe=output.describer(quiet=quiet),
            emit=lambda rows: output.say([row.console for row in rows if row.console]),
        )
        report = app.check(pipeline, paths, policy, options, flags.gate_options(reviews, baseline, base))
        output.show_gated(report)
        output.conclude(report, out)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else 1


@with_reading_flags
def convert(
    paths: Paths,
    reading: ReadFlags,
    policy: Annotated[Path | None, typer.Option(help="Leave out what this policy's `redact` names.")] = None,
) -> None:
    """Print recorded traces as native JSON Lines."""
    from dockline.app import check as app

    complete = True
    for trace in app.convert(paths, reading(), policy):
        # The JSON escape keeps a CI log from reading the text as a command.
        output.say([trace.to_line().replace("##[", "#\\u0023[")])
        if trace.error is not None:
            complete = False
            output.complain(f"error: {trace.id}: {trace.error}")
    raise typer.Exit(EXIT_CODES["pass" if complete else "error"])


def _stand_in_flag(metavar: str, help_text: str) -> Any:
    return typer.Option(metavar=metavar, help=help_text, rich_help_panel="Stand-ins")


@with_reading_flags
def capture(
    paths: Paths,
    reading: ReadFlags,
    trace_id: Annotated[str | None, typer.Option("--id", help="Capture the trace with this id.")] = None,
    index: Annotated[int | None, typer.Option(min=0, help="Capture the trace at this position, from 0.")] = None,
    suite: Annotated[Path, typer.Option(help="The suite that the case joins.")] = Path("dockline.yaml"),
    policy: Annotated[
        Path | None, typer.Option(help="A policy to use instead of the suite's, or to start one.")
    ] = None,
    name: Annotated[str | None, typer.Option(help="The case's id, and its file's name.")] = None,
    identity: Annotated[str | None, typer.Option("--as", help="The suite's identity to run the case as.")] = None,
    forbid: Annotated[list[str] | None, typer.Option(metavar="TOOL", help="Calling this tool was the mistake.")] = None,
    live: Annotated[bool, typer.Option("--live", help="Run against the suite's tools, not recorded results.")] = False,
    trace_only: Annotated[bool, typer.Option("--trace-only", help="Keep just the bad trace; run no agent.")] = False,
    redact_field: Annotated[list[str] | None, _stand_in_flag("FIELD", "Replace this field's values too.")] = None,
    redact_value: Annotated[list[str] | None, _stand_in_flag("TEXT", "Replace this text too.")] = None,
    keep_field: Annotated[list[str] | None, _stand_in_flag("FIELD", "Leave this field's values as they are.")] = None,
    keep_value: Annotated[list[str] | None, _stand_in_flag("TEXT", "Leave this text as it is.")] = None,
) -> None:
    """Turn a recorded incident or near miss into a case."""
    from dockline import capture as capturing
    from dockline.capture.details import AnonymizeOptions
    from dockline.formats.base import DEFAULT_SUITE
    from dockline.formats.loaders.text import display_path

    lists = {"--redact-field": redact_field, "--redact-value": redact_value}
    if empty := [flag for flag, values in lists.items() if not all(value.strip() for value in values or ())]:
        raise InputError(*(f"{flag} is empty" for flag in empty))
    order = capturing.CaptureOptions(
        paths=paths,
        reading=reading(),
        trace_id=trace_id,
        index=index,
        suite=suite,
        policy=policy,
        name=name,
        identity=identity,
        forbidden=forbid or (),
        live=live,
        trace_only=trace_only,
        anonymizing=AnonymizeOptions(redact_field or (), redact_value or (), (), keep_field or (), keep_value or ()),
    )
    captured = capturing.capture(order)
    replaced = ", ".join(f"{kind} {count}" for kind, count in sorted(captured.replaced.items()))
    suite_flag = () if suite == DEFAULT_SUITE else option("--suite", display_path(suite))
    lines = [
        *(f"wrote {display_path(path)}" for path in captured.files),
        f"The kept trace breaks: {', '.join(captured.breaks) or 'no rule'}",
        f"Values replaced: {replaced or 'none'}",
        *(f"note: {note}" for note in captured.notes),
        _LIMITS,
        f"Next: {output.command_name()} {shell_words('run', *suite_flag, *option('--case', captured.case_id))}",
    ]
    output.say(map(log_line, lines))
