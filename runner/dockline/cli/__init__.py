"""The command line. Each command imports its machinery when it runs, to keep start-up short."""

import errno
import io
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from dockline import __version__
from dockline.cli import output
from dockline.cli.audit import audit
from dockline.cli.check import capture, check, convert
from dockline.cli.flags import StrictCommand, with_replay_value
from dockline.cli.init import init
from dockline.cli.reference import convert_policy, explain, schema, test_policy
from dockline.cli.run import fuzz, mutate, replay, run
from dockline.cli.serve import serve
from dockline.cli.stored import compare, merge, publish, review, trend
from dockline.formats.errors import Diagnostic, InputError, RunError
from dockline.formats.report import EXIT_BAD_INPUT, EXIT_CODES

_COMMANDS: dict[str, Callable[..., None]] = {
    command.__name__.replace("_", "-"): command
    for command in (
        *(run, check, replay, convert, convert_policy, test_policy, serve, init, audit, mutate, fuzz, capture),
        *(compare, review, merge, trend, publish, explain, schema),
    )
}


def _print_version(asked: bool) -> None:
    if asked:
        output.say([f"dockline {__version__}"])
        raise typer.Exit


def _root(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """The merge gate for AI agents that call tools."""


def _app(arguments: list[str]) -> typer.Typer:
    """Registers only the command that the arguments name, if they name one, since Typer builds each at start-up."""
    epilog = "Exit codes: 0 all pass; 1 a rule broke; 2 bad input or nothing to judge; 3 an error or a review."
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, epilog=epilog)
    app.callback()(_root)
    for name in [word for word in arguments[:1] if word in _COMMANDS] or _COMMANDS:
        app.command(name, cls=StrictCommand)(_COMMANDS[name])
    return app


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    arguments = with_replay_value(sys.argv[1:] if arguments is None else arguments)
    try:
        _app(arguments)(arguments, prog_name="dockline")
    except InputError as error:
        output.refuse(error.problems)
        sys.exit(EXIT_BAD_INPUT)
    except Exception as error:
        if isinstance(error, RunError) or (isinstance(error, OSError) and error.errno == errno.ENOSPC):
            output.refuse([Diagnostic(getattr(error, "strerror", None) or str(error))])
        else:
            output.crash()
        # Python's own exit code for a crash is 1, which here means that a rule broke.
        sys.exit(EXIT_CODES["error"])
