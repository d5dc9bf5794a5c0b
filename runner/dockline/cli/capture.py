"""`dockline capture`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from dockline.cli import output, reading_flags
from dockline.formats.errors import InputError
from dockline.text.escaping import log_line, option, shell_words

_LIMITS = (
    "Read the file before you commit it. Details are found by the names of fields and by their look, so a name that "
    "appears only in prose is still there. Add what was missed with --redact-value or --redact-field."
)


def _stand_in_flag(metavar: str, help_text: str) -> Any:
    return typer.Option(metavar=metavar, help=help_text, rich_help_panel="Stand-ins")


def capture(
    paths: reading_flags.Paths,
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
    format_name: reading_flags.Format = None,
    at: reading_flags.At = None,
    session_by: reading_flags.SessionBy = None,
    tenant: reading_flags.Tenant = None,
    roles: reading_flags.Roles = None,
    attributes: reading_flags.Attributes = None,
    tenant_from: reading_flags.TenantFrom = None,
    roles_from: reading_flags.RolesFrom = None,
    attributes_from: reading_flags.AttributesFrom = None,
) -> None:
    """Turn a recorded incident or near miss into a case."""
    from dockline import capture as capturing
    from dockline.capture.details import AnonymizeOptions
    from dockline.formats.loaders.text import display_path
    from dockline.formats.suite import DEFAULT_SUITE

    lists = {"--redact-field": redact_field, "--redact-value": redact_value}
    if empty := [flag for flag, values in lists.items() if not all(value.strip() for value in values or ())]:
        raise InputError(*(f"{flag} is empty" for flag in empty))
    order = capturing.CaptureOptions(
        paths=paths,
        reading=reading_flags.read_options(
            format_name, at, session_by, tenant, roles, attributes, tenant_from, roles_from, attributes_from
        ),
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
