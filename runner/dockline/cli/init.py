"""`dockline init`."""

import textwrap
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dockline.app.schemas import json_schema
from dockline.cli import output
from dockline.cli.flags import At, Format, read_options
from dockline.formats.errors import InputError
from dockline.formats.loaders.text import display_path
from dockline.readers.options import ReadOptions
from dockline.text.escaping import log_line, option, shell_words

if TYPE_CHECKING:
    from dockline.scaffold.draft import SuiteDraft

_CHOICES = """Say what to start from:

  dockline init --agent-python app:respond        an agent whose tools are its own functions
  dockline init --command "npx -y my-server"      an MCP server that speaks over stdio
  dockline init --url http://localhost:8000/mcp   an MCP server that is running
  dockline init --traces traces/                  recorded traces, for a policy
  dockline init --example                         a working suite on a mock, to read and adapt

`dockline init --help` has the options for your agent and for credentials."""
_SOURCE, _SERVER, _AGENT = (
    "Start from one of",
    "The server",
    "The agent (at most one; with no server, a program or function has its own tools)",
)


def _option(name: str, metavar: str, panel: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text, rich_help_panel=panel, show_default=False)


def init(
    places: Annotated[
        list[str] | None, typer.Argument(metavar="[DIR]", help="Where the files go.", show_default=False)
    ] = None,
    command: Annotated[str | None, _option("--command", "COMMAND", _SOURCE, "Starts an MCP server on stdio.")] = None,
    url: Annotated[str | None, _option("--url", "URL", _SOURCE, "A running MCP server.")] = None,
    traces: Annotated[
        list[str] | None, _option("--traces", "PATH...", _SOURCE, "Recorded traces: files, folders, or -.")
    ] = None,
    example: Annotated[
        bool, typer.Option("--example", help="The bundled example suite.", rich_help_panel=_SOURCE)
    ] = False,
    env: Annotated[list[str] | None, _option("--env", "NAME=VALUE", _SERVER, "A variable for the program.")] = None,
    header: Annotated[list[str] | None, _option("--header", "'NAME: VALUE'", _SERVER, "A header for --url.")] = None,
    tenant: Annotated[list[str] | None, _option("--tenant", "NAME", _SERVER, "A test tenant. Give two.")] = None,
    role: Annotated[
        list[str] | None, _option("--role", "NAME", _SERVER, "A role that may write; then one that may only read.")
    ] = None,
    attribute: Annotated[
        list[str] | None, _option("--attribute", "NAME=VALUE", _SERVER, "Of the caller. Repeat it for each tenant.")
    ] = None,
    reader: Annotated[
        list[str] | None, _option("--reader", "SETTING", _SERVER, "The header or variable of a read-only caller.")
    ] = None,
    reset: Annotated[str | None, _option("--reset", "COMMAND", _SERVER, "Restores the test data.")] = None,
    snapshot: Annotated[str | None, _option("--snapshot", "COMMAND", _SERVER, "Prints the test data as JSON.")] = None,
    list_only: Annotated[
        bool,
        typer.Option("--list-only", help="Call no tool to find records.", rich_help_panel=_SERVER),
    ] = False,
    agent_command: Annotated[str | None, _option("--agent-command", "COMMAND", _AGENT, "A program.")] = None,
    agent_python: Annotated[str | None, _option("--agent-python", "MODULE:FUNCTION", _AGENT, "A function.")] = None,
    agent_url: Annotated[str | None, _option("--agent-url", "URL", _AGENT, "A running service.")] = None,
    model: Annotated[str | None, _option("--model", "NAME", _AGENT, "An OpenAI-compatible model.")] = None,
    format_name: Format = None,
    at: At = None,
) -> None:
    """Start a suite from an agent or MCP server, or a policy from traces. No write is called, no file overwritten."""
    sources = _given({"--command": command, "--url": url, "--traces": traces, "--example": example or None})
    programs = {"--agent-command": agent_command, "--agent-python": agent_python, "--agent-url": agent_url}
    agents = _given(programs | {"--model": model})
    for chosen in (sources, agents):
        if len(chosen) > 1:
            raise InputError(f"{' and '.join(chosen)} exclude each other; give one")
    if not sources and agent_command is None and agent_python is None:
        typer.echo(_CHOICES, err=True)
        raise InputError("nothing to start from, so nothing was written")
    hooks = _given({"--reset": reset, "--snapshot": snapshot})
    about_callers = _given({"--env": env, "--header": header, "--tenant": tenant, "--role": role, "--reader": reader})
    about_callers |= _given({"--attribute": attribute})
    if role and len(role) > 2:
        raise InputError("--role takes one role that may write and one that may not; add others in dockline.yaml")
    if reader and not sources:
        raise InputError("--reader does nothing here, as an app is told who calls; name its roles with --role")
    if (traces or example) and (idle := about_callers | hooks | _given({"--list-only": list_only or None}) | agents):
        raise InputError(f"{next(iter(idle))} does nothing with {next(iter(sources))}; it is for --command and --url")
    if not traces and (idle := _given({"--format": format_name, "--at": at})):
        raise InputError(f"{next(iter(idle))} does nothing with {next(iter(sources | agents))}; it is for --traces")
    reading = read_options(format_name, at)
    if traces:
        _from_traces(places or [], traces, reading)
    elif example:
        _from_example(_folder(places or []))
    else:
        from dockline.scaffold.connection import ServerOptions
        from dockline.scaffold.draft import PROBES
        from dockline.scaffold.from_app import draft_from_app
        from dockline.scaffold.from_server import draft_from_server

        agent = {flag.rpartition("-")[2]: value for flag, value in agents.items()}
        folder = _folder(places or [])
        options = ServerOptions(
            command,
            url,
            env or [],
            header or [],
            tenant or [],
            agent,
            role or [],
            reader or [],
            {flag.lstrip("-"): line for flag, line in hooks.items()},
            list_only,
            attribute or [],
        )
        with output.interruptible():
            draft = draft_from_server(folder, options) if sources else draft_from_app(folder, options)
        # An app's probes need no key, unlike its prompts.
        probes = () if sources else option("--cases", display_path(folder / PROBES))
        _finish(draft, ["run", *_suite_flag(folder), *probes], audit=["audit", *_suite_flag(folder)])


def _given(options: dict[str, Any]) -> dict[str, Any]:
    return {flag: value for flag, value in options.items() if value is not None}


def _folder(places: Sequence[str]) -> Path:
    if len(places) > 1:
        raise InputError(f'expected one DIR, and got: {shell_words(*places)}; a command needs quotes: --command "..."')
    return Path(*places)


def _suite_flag(folder: Path) -> Sequence[str]:
    return () if display_path(folder) == "." else option("--suite", display_path(folder / "dockline.yaml"))


def _from_example(folder: Path) -> None:
    from dockline.generate.writing import write_new
    from dockline.scaffold.draft import example_files

    files = example_files()
    write_new(folder, files)
    _say([f"wrote {display_path(folder / place)}" for place in files], ["run", *_suite_flag(folder)])


def _from_traces(places: list[str], traces: list[str], options: ReadOptions) -> None:
    """Drafts a policy. An option takes one value, so the rest of `--traces *.json` arrives among the places."""
    from dockline.scaffold.draft import POLICY
    from dockline.scaffold.from_traces import draft_from_traces, holds_traces

    parents = {parent for path in traces for parent in Path(path).resolve().parents}
    more = [place for place in places if Path(place).resolve() not in parents and holds_traces(Path(place), options)]
    folder, paths = _folder([place for place in places if place not in more]), [*traces, *more]
    flags = [word for flag in (("--policy", display_path(folder / POLICY)), *options.flags()) for word in option(*flag)]
    _finish(draft_from_traces(folder, paths, options), ["check", *paths, *flags])


def _finish(draft: "SuiteDraft", words: Sequence[str], audit: Sequence[str] = ()) -> None:
    lines = draft.write(json_schema)
    for paragraph in (f'Guesses to review, each marked "# guess:": {draft.guesses}.', *draft.advice):
        lines += ["", *textwrap.wrap(paragraph, 110, break_long_words=False, break_on_hyphens=False)]
    if audit:
        lines += ["", f"Look for access bugs: {output.command_name()} {shell_words(*audit)}"]
    _say(lines, words)


def _say(lines: Sequence[str], words: Sequence[str]) -> None:
    output.say(map(log_line, [*lines, "", f"Run it: {output.command_name()} {shell_words(*words)}"]))
