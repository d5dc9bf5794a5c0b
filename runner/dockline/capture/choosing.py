"""Chooses the trace to capture."""

from collections.abc import Sequence

from dockline.formats.errors import InputError, unknown_name_message
from dockline.readers.options import ReadOptions
from dockline.readers.recordings import Recording, find_files, read_all
from dockline.scoring.scorer import Scorer

_MOST_LISTED = 50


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
