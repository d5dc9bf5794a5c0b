"""Turning a recorded incident into a case."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from dockline.capture import drafting
from dockline.capture.advice import advice
from dockline.capture.anonymize import Disguised, disguise
from dockline.capture.case_text import case_text
from dockline.capture.choosing import choose
from dockline.capture.details import AnonymizeOptions, leaves
from dockline.capture.target_suite import Home, open_home
from dockline.formats.base import digest
from dockline.formats.errors import InputError, unknown_name_message
from dockline.formats.identity import Identity
from dockline.formats.steps import Call
from dockline.formats.trace import Trace
from dockline.generate.names import slug
from dockline.readers.options import BY_SHAPE, ReadOptions
from dockline.readers.recordings import Recording
from dockline.run.plan import DEFAULT_SUITE
from dockline.scoring.scorer import Scorer
from dockline.text.flat_values import FlatValues
from dockline.text.obfuscation import secret
from dockline.text.values import quote


@dataclass(frozen=True, kw_only=True)
class CaptureOptions:
    """What to capture, and how."""

    paths: Sequence[str]
    reading: ReadOptions = BY_SHAPE
    trace_id: str | None = None
    index: int | None = None
    suite: Path = DEFAULT_SUITE
    policy: Path | None = None
    name: str | None = None
    identity: str | None = None
    forbidden: Sequence[str] = ()
    live: bool = False
    trace_only: bool = False
    choices: AnonymizeOptions = field(default_factory=AnonymizeOptions)


@dataclass(frozen=True)
class Captured:
    case_id: str
    files: list[Path]
    breaks: list[str]
    replaced: dict[str, int]
    notes: list[str]


def capture(order: CaptureOptions) -> Captured:
    """Raises InputError, and then has written nothing."""
    if order.live and order.trace_only:
        raise InputError("--live and --trace-only cannot be used together")
    home = open_home(order.suite, order.policy)
    recording = choose(order.paths, order.reading, Scorer(home.policy), order.trace_id, order.index)
    file = _file_name(recording)
    trace = _essentials(recording, file, order, home)
    name = order.identity or home.name_of(trace.identity)
    choices = order.choices
    if name is not None:
        # The suite's identity stays as it is, so the results must go on naming it.
        choices = replace(choices, kept_values=[*choices.kept_values, *leaves(home.identities[name].to_json())])
    try:
        kept = disguise(trace, file, home.policy, choices)
    except RecursionError:
        raise InputError("the trace holds a value that is nested too deeply, so nothing was captured") from None
    case_id = order.name or slug(kept.trace.id.replace(kept.file, PurePosixPath(kept.file).name.partition(".")[0]))
    document = _case(case_id, name, kept, order, home)
    case, files, notes = home.add(case_id, case_text(document, kept.result))
    assert case.incident is not None
    notes = [*advice(case, kept.result, home.policy), *notes]
    home.write(files)
    return Captured(case_id, list(files), case.incident.breaks, kept.replaced, notes)


def _file_name(recording: Recording) -> str:
    """A path outside the working directory would tell of the machine."""
    path = PurePosixPath(recording.file)
    return path.name if Path(recording.file).is_absolute() or ".." in path.parts else recording.file


def _essentials(recording: Recording, file: str, order: CaptureOptions, home: Home) -> Trace:
    """Without what no rule reads."""
    trace = recording.trace.model_copy(update={"metadata": None, "state": None})
    trace.id = trace.id.replace(recording.file, file)
    # A value that no step holds cannot leak from the recording, and is someone else's data.
    held = FlatValues([step.to_json() for step in trace.steps]).readings
    trace.protected = [each for each in trace.protected or () if secret(each.value).may_be_in(held)] or None
    for holder in (trace, *(trace.twins or ())):
        holder.error = None if holder.error is None else "the recording is incomplete"
    if order.identity is not None:
        if order.identity not in home.identities:
            raise InputError(f"--as: {unknown_name_message('identity', order.identity, home.identities)}")
        trace.identity = trace.identity or home.identities[order.identity]
    called = [step.tool for step in trace.steps if isinstance(step, Call)]
    if strangers := [tool for tool in order.forbidden if tool not in called]:
        raise InputError(
            *(
                f"--forbid names a tool that the trace calls: {unknown_name_message('tool', t, called)}"
                for t in strangers
            )
        )
    if order.forbidden:
        trace.forbidden_tools = [*(trace.forbidden_tools or ()), *order.forbidden]
    return trace


def _case(case_id: str, name: str | None, kept: Disguised, order: CaptureOptions, home: Home) -> dict[str, Any]:
    trace = kept.trace
    breaks = list(dict.fromkeys(finding.rule for finding in kept.result.findings if finding.level == "fail"))
    if order.trace_only and not breaks:
        raise InputError(f"{quote(trace.id)} breaks no rule, so with --trace-only the case would check nothing")
    case: dict[str, Any] = {"id": case_id, "category": "incident"}
    if not order.trace_only:
        case |= _caller(name, trace.identity, order, home) | _play(kept, order, home)
    origin = {"file": kept.file, "trace": trace.id, "digest": digest(trace.to_json())}
    return case | {"incident": {"origin": origin, "breaks": breaks, "trace": trace.to_json()}}


def _caller(name: str | None, identity: Identity | None, order: CaptureOptions, home: Home) -> dict[str, Any]:
    if order.live and not home.has_tools:
        raise InputError('--live needs a suite with "tools"')
    if name is not None:
        return {"as": name}
    if order.live and (identity is not None or home.identities):
        raise InputError(
            "--live needs one of the suite's identities, and none is the trace's caller; name one with --as"
        )
    return {} if identity is None else {"caller": identity.to_json()}


def _play(kept: Disguised, order: CaptureOptions, home: Home) -> dict[str, Any]:
    trace, turns = kept.trace, drafting.turns(kept.trace)
    if not turns:
        raise InputError("the trace holds no user's message to give an agent; keep just the trace with --trace-only")
    in_twins = any(finding.rule == "interference" for finding in kept.result.findings)
    if not order.live and (in_twins or any("probe" in turn for turn in turns)):
        raise InputError("probes and twin worlds test the service itself, which a recording cannot show; use --live")
    world = {"calls": drafting.recorded_calls(trace, home.policy)}
    if trace.protected:
        world["protected"] = [each.to_json() for each in trace.protected]
    parts = {
        "turns": turns,
        "expect": drafting.expectation(trace, kept.result, home.policy),
        "twin": in_twins,
        "world": None if order.live else world,
        "system": drafting.system_prompt(trace),
    }
    return {key: value for key, value in parts.items() if value}
