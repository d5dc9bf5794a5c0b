"""The flags that several commands share, and the values that they stand for."""

import os
import re
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer
from typer.core import TyperCommand, TyperOption

from dockline.formats.errors import InputError
from dockline.formats.matrix import Shard
from dockline.formats.report import CassetteMode

if TYPE_CHECKING:
    from dockline.app.pipeline import GateOptions

DEFAULT_SUITE, DEFAULT_OUT = Path("dockline.yaml"), Path("dockline-out")
REPLAYS: dict[str | None, CassetteMode | None] = {None: None, "all": "replay", "model": "replay-model"}

Suite = Annotated[Path, typer.Option(help="The suite file.")]
Cases = Annotated[list[Path] | None, typer.Option(help="A case file or folder to use instead of the suite's.")]
Policy = Annotated[Path | None, typer.Option(help="A policy to use instead of the suite's.")]
Out = Annotated[Path, typer.Option(help="The folder for the reports.")]
Transport = Annotated[Literal["in-process", "stdio", "http"], typer.Option(help="How the gateway reaches the mock.")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", "-j", min=1, max=256, help="Cases at a time: 4, or 1 for the router.")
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
