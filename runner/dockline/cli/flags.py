"""The flags that several commands share, and the values that they stand for."""

import os
import re
from collections import Counter
from collections.abc import Callable
from functools import partial, wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperCommand, TyperOption

from dockline.formats import base
from dockline.formats.errors import InputError, unknown_name_message
from dockline.formats.report import CassetteMode
from dockline.formats.sections import Shard
from dockline.readers.options import FORMATS, ReadOptions
from dockline.text.values import quote

if TYPE_CHECKING:
    from dockline.app.pipeline import GateOptions

DEFAULT_SUITE, DEFAULT_OUT = base.DEFAULT_SUITE, Path("dockline-out")
REPLAYS: dict[str | None, CassetteMode | None] = {None: None, "all": "replay", "model": "replay-model"}

Suite = Annotated[Path, typer.Option(help="The suite file.")]
Cases = Annotated[list[Path] | None, typer.Option(help="A case file or folder to use instead of the suite's.")]
Policy = Annotated[Path | None, typer.Option(help="A policy to use instead of the suite's.")]
Out = Annotated[Path, typer.Option(help="The folder for the reports.")]
Transport = Annotated[Literal["in-process", "stdio", "http"], typer.Option(help="How the gateway reaches the mock.")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, max=256, help="Cases at a time: 4, or 1 for the router.")
]
Quiet = Annotated[
    bool, typer.Option("--quiet/--no-quiet", "-q", envvar="DOCKLINE_QUIET", help="Leave out the lines of plain passes.")
]
Twin = Annotated[bool, typer.Option("--twin", help="Run each case in twin worlds too.")]
Replay = Annotated[
    Literal["all", "model"] | None,
    typer.Option(help="Run from the stored cassettes. With --replay=model, the tools stay live."),
]
ShardText = Annotated[
    str | None, typer.Option("--shard", metavar="I/N", help="Do only part I of N, from 1. `merge` joins the parts.")
]
Baseline = Annotated[
    Path | None, typer.Option(help="A stored report or --out folder. Its structural failures are excused.")
]
Base = Annotated[
    str | None,
    typer.Option(metavar="REF|FOLDER", help="Review what loosens this commit's gate. Default: $DOCKLINE_BASE."),
]
Reviews = Annotated[Path | None, typer.Option(help="The file of decisions. By default, SUITE.reviews.yaml.")]
_FIELD = "The field or span attribute with"
# A command calls it to check the flags and get their values, after it has claimed its --out folder.
ReadFlags = Callable[[], ReadOptions]


class StrictCommand(TyperCommand):
    """Refuses a repeated flag that takes one value. Otherwise only the last would count, and the rest go unchecked."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        for flag, count in Counter(self.make_parser(ctx).parse_args(args=list(args))[2]).items():
            takes_one = (
                isinstance(flag, TyperOption) and not flag.multiple and (not flag.is_flag or flag.secondary_opts)
            )
            if count > 1 and takes_one:
                raise InputError(f"{flag.opts[0]} was given {count} times, and takes one value; give it once")
        return super().parse_args(ctx, args)


def with_replay_value(arguments: list[str]) -> list[str]:
    """Spells a bare --replay as --replay=all, since Typer has no option whose value may be left out."""
    pairs = zip(arguments, [*arguments[1:], ""], strict=False)
    return ["--replay=all" if word == "--replay" and after not in REPLAYS else word for word, after in pairs]


def gate_options(reviews: Path | None, baseline: Path | None, base: str | None) -> "GateOptions":
    from dockline.app.pipeline import GateOptions

    return GateOptions(reviews or True, baseline, (os.environ.get("DOCKLINE_BASE") or None) if base is None else base)


def shard_of(text: str | None) -> Shard | None:
    if text is None:
        return None
    found = re.fullmatch("([0-9]{1,6})/([0-9]{1,6})", text.strip())
    if not found or not 1 <= int(found[1]) <= int(found[2]):
        raise InputError(f"--shard takes I/N with I from 1 to N, such as 2/4, not {text!r}")
    return Shard(index=int(found[1]), count=int(found[2]))


def _flag(name: str, metavar: str, help_text: str, panel: str = "The caller") -> Any:
    return typer.Option(name, metavar=metavar, help=help_text, rich_help_panel=panel)


Paths = Annotated[list[str], typer.Argument(metavar="PATH...", help="Files, folders, or - for standard input.")]
Format = Annotated[str | None, _flag("--format", "NAME", f"Overrule the shape: {', '.join(FORMATS)}.", "Reading")]
At = Annotated[
    str | None, _flag("--at", "FIELD", "Where the trace is in each record, such as run.messages.", "Reading")
]


def read_options(
    format_name: Format = None,
    at: At = None,
    session_by: Annotated[
        list[str] | None,
        _flag("--session-by", "ATTRIBUTE", "What joins span traces into a conversation, or none.", "Reading"),
    ] = None,
    tenant: Annotated[str | None, _flag("--tenant", "NAME", "The caller's tenant.")] = None,
    roles: Annotated[list[str] | None, _flag("--role", "NAME", "A role of the caller.")] = None,
    attributes: Annotated[list[str] | None, _flag("--attribute", "KEY=VALUE", "An attribute of the caller.")] = None,
    tenant_from: Annotated[str | None, _flag("--tenant-from", "FIELD", f"{_FIELD} the tenant.")] = None,
    roles_from: Annotated[str | None, _flag("--roles-from", "FIELD", f"{_FIELD} the roles.")] = None,
    attributes_from: Annotated[
        list[str] | None, _flag("--attribute-from", "KEY=FIELD", f"{_FIELD} an attribute.")
    ] = None,
    now: Annotated[str | None, _flag("--now", "TIME", "When the traces took place, in ISO 8601.", "Reading")] = None,
    now_from: Annotated[str | None, _flag("--now-from", "FIELD", f"{_FIELD} the time.", "Reading")] = None,
) -> ReadOptions:
    if format_name is not None and format_name not in FORMATS:
        raise InputError(f"--format: {unknown_name_message('format', format_name, FORMATS)}")
    options = ReadOptions(
        format=format_name,
        at=at,
        session_by=session_by or (),
        tenant=tenant,
        roles=roles or (),
        attributes=_pairs("--attribute", attributes),
        tenant_from=tenant_from,
        roles_from=roles_from,
        attributes_from=_pairs("--attribute-from", attributes_from),
        now=now,
        now_from=now_from,
    )
    # An unset shell variable must not switch a check off.
    problems = [f"{flag} is empty" for flag, value in options.flags() if not value.strip()]
    try:
        if now:
            base.checked_moment(now)
    except ValueError as error:
        problems.append(f"--now: {error}")
    for flag, other, clashes in (
        ("--tenant", "--tenant-from", tenant and tenant_from),
        ("--now", "--now-from", now and now_from),
        ("--role", "--roles-from", roles and roles_from),
        ("--attribute", "--attribute-from", options.attributes.keys() & options.attributes_from.keys()),
    ):
        if clashes:
            problems.append(f"{flag} and {other} say the same thing twice; keep one")
    if problems:
        raise InputError(*problems)
    return options


def with_reading_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the flags of `read_options` in place of its `reading` parameter."""
    shared, own = signature(read_options).parameters, signature(command).parameters

    @wraps(command)
    def run(**values: Any) -> None:
        command(reading=partial(read_options, **{name: values.pop(name) for name in shared}), **values)

    parameters = [each for name, each in (own | shared).items() if name != "reading"]
    run.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return run


def _pairs(flag: str, given: list[str] | None) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for pair in given or ():
        key, _, value = pair.partition("=")
        if not key or not value or key in pairs:
            raise InputError(f"{flag} takes KEY=VALUE, each key once; got {quote(pair)}")
        pairs[key] = value
    return pairs
