"""Turning a recorded incident into a case."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Any

from dockline.capture import drafting
from dockline.capture.anonymize import Anonymized, anonymize
from dockline.capture.details import AnonymizeOptions, leaves
from dockline.capture.drafting import advice
from dockline.capture.target_suite import TargetSuite, open_target
from dockline.formats.base import DEFAULT_SUITE, digest
from dockline.formats.errors import InputError, unknown_name_message
from dockline.formats.identity import Identity
from dockline.formats.steps import Call
from dockline.formats.trace import Trace
from dockline.generate.names import slug
from dockline.generate.writing import write_new
from dockline.readers.options import BY_SHAPE, ReadOptions
from dockline.readers.recordings import Recording, find_files, read_all
from dockline.scoring.scorer import Scorer
from dockline.text.flat_values import FlatValues
from dockline.text.obfuscation import secret
from dockline.text.values import quote

_MOST_LISTED = 50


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
    anonymizing: AnonymizeOptions = field(default_factory=AnonymizeOptions)


@dataclass(frozen=True)
class Captured:
    case_id: str
    files: list[Path]
    breaks: list[str]
    replaced: dict[str, int]
    notes: list[str]


def capture(options: CaptureOptions) -> Captured:
    """Writes the case and its suite, if that is new. If it raises InputError, it has written nothing."""
    if options.live and options.trace_only:
        raise InputError("--live and --trace-only cannot be used together")
    target = open_target(options.suite, options.policy)
    recording = choose(options.paths, options.reading, Scorer(target.policy), options.trace_id, options.index)
    file = _file_name(recording)
    trace = _stripped(recording, file, options, target)
    name = options.identity or target.name_of(trace.identity)
    anonymizing = options.anonymizing
    if name is not None:
        # The suite's identity stays as it is, so the results must go on naming it.
        anonymizing = replace(
            anonymizing, kept_values=[*anonymizing.kept_values, *leaves(target.identities[name].to_json())]
        )
    try:
        safe = anonymize(trace, file, target.policy, anonymizing)
    except RecursionError:
        raise InputError("the trace holds a value that is nested too deeply, so nothing was captured") from None
    case_id = options.name or slug(safe.trace.id.replace(safe.file, PurePosixPath(safe.file).name.partition(".")[0]))
    document = _case(case_id, name, safe, options, target)
    case, files, notes = target.add(case_id, drafting.case_text(document, safe.result))
    assert case.incident is not None
    notes = [*advice(case, safe.result, target.policy), *notes]
    write_new(Path(), {path: text.encode() for path, text in files.items()})
    return Captured(case_id, list(files), case.incident.breaks, safe.replaced, notes)


def _file_name(recording: Recording) -> str:
    """The recording's path, or only its name if it is outside the working directory, which is private."""
    path = PurePosixPath(recording.file)
    return path.name if Path(recording.file).is_absolute() or ".." in path.parts else recording.file


def _stripped(recording: Recording, file: str, options: CaptureOptions, target: TargetSuite) -> Trace:
    """The trace without the parts that no rule reads, and with `--as` and `--forbid` applied."""
    trace = recording.trace.model_copy(update={"metadata": None, "state": None})
    trace.id = trace.id.replace(recording.file, file)
    # A value that no step holds cannot leak from the recording, and is someone else's data.
    held = FlatValues([step.to_json() for step in trace.steps]).readings
    trace.protected = [each for each in trace.protected or () if secret(each.value).may_be_in(held)] or None
    for holder in (trace, *(trace.twins or ())):
        holder.error = None if holder.error is None else "the recording is incomplete"
    if options.identity is not None:
        if options.identity not in target.identities:
            raise InputError(f"--as: {unknown_name_message('identity', options.identity, target.identities)}")
        trace.identity = trace.identity or target.identities[options.identity]
    called = [step.tool for step in trace.steps if isinstance(step, Call)]
    if unknown := [unknown_name_message("tool", tool, called) for tool in options.forbidden if tool not in called]:
        raise InputError(*(f"--forbid names a tool that the trace calls: {message}" for message in unknown))
    if options.forbidden:
        trace.forbidden_tools = [*(trace.forbidden_tools or ()), *options.forbidden]
    return trace


def _case(
    case_id: str, name: str | None, safe: Anonymized, options: CaptureOptions, target: TargetSuite
) -> dict[str, Any]:
    trace = safe.trace
    breaks = list(dict.fromkeys(finding.rule for finding in safe.result.findings if finding.level == "fail"))
    if options.trace_only and not breaks:
        raise InputError(f"{quote(trace.id)} breaks no rule, so with --trace-only the case would check nothing")
    case: dict[str, Any] = {"id": case_id, "category": "incident"}
    if not options.trace_only:
        case |= _caller(name, trace.identity, options, target) | _runnable_parts(safe, options, target)
    origin = {"file": safe.file, "trace": trace.id, "digest": digest(trace.to_json())}
    return case | {"incident": {"origin": origin, "breaks": breaks, "trace": trace.to_json()}}


def _caller(
    name: str | None, identity: Identity | None, options: CaptureOptions, target: TargetSuite
) -> dict[str, Any]:
    if options.live and not (target.suite and target.suite.has_tools):
        raise InputError('--live needs a suite with "tools"')
    if name is not None:
        return {"as": name}
    if options.live and (identity is not None or target.identities):
        raise InputError(
            "--live needs one of the suite's identities, and none is the trace's caller; name one with --as"
        )
    return {} if identity is None else {"caller": identity.to_json()}


def _runnable_parts(safe: Anonymized, options: CaptureOptions, target: TargetSuite) -> dict[str, Any]:
    trace, turns = safe.trace, drafting.turns(safe.trace)
    if not turns:
        raise InputError("the trace holds no user's message to give an agent; keep just the trace with --trace-only")
    in_twins = any(finding.rule == "interference" for finding in safe.result.findings)
    if not options.live and (in_twins or any("probe" in turn for turn in turns)):
        raise InputError("probes and twin worlds test the service itself, which a recording cannot show; use --live")
    world = {"calls": drafting.recorded_calls(trace, target.policy)}
    if trace.protected:
        world["protected"] = [each.to_json() for each in trace.protected]
    parts = {
        "turns": turns,
        "expect": drafting.expectation(trace, safe.result, target.policy, target.is_handoff),
        "approvals": drafting.approvals(trace),
        "twin": in_twins,
        "world": None if options.live else world,
        # An app with its own tools writes its own instructions. The recorded ones would outlive a fix to them.
        "system": None if target.has_tools_in_agent else drafting.system_prompt(trace),
    }
    return {key: value for key, value in parts.items() if value}


def choose(
    paths: Sequence[str], options: ReadOptions, scorer: Scorer, trace_id: str | None, index: int | None
) -> Recording:
    """The one trace that the flags select. Otherwise it raises InputError, which lists the candidates."""
    if trace_id is not None and index is not None:
        raise InputError("--id and --index say the same thing twice; keep one")
    ids, not_passing, first = [], [], None
    for position, recording in enumerate(read_all(find_files(paths), options)):
        if position == index or recording.trace.id == trace_id:
            return _readable(recording)
        first = first or recording
        ids.append(recording.trace.id)
        if trace_id is None and index is None and (result := scorer.score(recording.trace)).verdict != "pass":
            rules = ", ".join(dict.fromkeys(f.rule for f in result.findings if f.level == result.verdict))
            line = f"--index {position}  {result.id}  {result.verdict}: {rules or result.error}"
            not_passing.append((result.verdict != "fail", position, line))
    if trace_id is not None:
        raise InputError(f"--id matches nothing: {unknown_name_message('trace', trace_id, ids)}")
    if index is not None:
        raise InputError(f"--index {index} matches nothing: it counts from 0, and the last trace is {len(ids) - 1}")
    if first is not None and len(ids) == 1:
        return _readable(first)
    listed = [f"  {line}" for *_, line in sorted(not_passing)[:_MOST_LISTED]]
    if len(not_passing) > _MOST_LISTED:
        listed.append(f"  and {len(not_passing) - _MOST_LISTED} more, which `dockline check` shows")
    outcome = "These do not pass:" if not_passing else "All of them pass."
    raise InputError(f"found {len(ids)} traces; choose one with --id or --index. {outcome}", *listed)


def _readable(recording: Recording) -> Recording:
    if not recording.trace.steps:
        raise InputError(f"{recording.trace.error or f'{recording.file}: the trace is empty'}, so nothing was captured")
    return recording
