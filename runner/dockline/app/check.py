"""The commands that read recorded traces: `check` and `convert`."""

import json
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from dockline.app.coverage import counter_for
from dockline.app.pipeline import GateOptions, Pipeline
from dockline.check import CheckOptions, check_archive
from dockline.check.checker import SerializedResult
from dockline.formats.loaders.policies import load_policy
from dockline.formats.report import Report, Result
from dockline.formats.trace import Trace
from dockline.privacy.masking import mask
from dockline.privacy.secrets import Secrets
from dockline.readers.inputs import find_files
from dockline.readers.options import ReadOptions
from dockline.readers.recordings import Recording, read_all
from dockline.results.folder import result_line


def check(
    pipeline: Pipeline, paths: Sequence[str], policy_path: Path, options: CheckOptions, gate: GateOptions
) -> Report:
    """Scores recorded traces. Unless the gate needs them all, results go to the folder as they come."""
    pipeline.start(gate, keeps_traces=True)
    policy, source = load_policy(policy_path)
    if gate.base is not None:
        with ExitStack() as stack:
            audit = pipeline.open_base(gate.base, policy_path, stack)
            audit.compare_policy(policy, source, paths, options.reading)
    spool = None if pipeline.may_change_results else pipeline.folder

    def finish(result: Result, recording: Recording, is_viewed: bool) -> Any:
        return pipeline.finish(result, [recording.trace], policy, context=_unread(recording), is_shown=is_viewed)

    def emit(rows: Sequence[SerializedResult]) -> None:
        if spool:
            spool.spool([row.line for row in rows])
        for row in rows:
            if row.masked_failures and pipeline.audit:
                pipeline.audit.record(json.loads(row.line)["id"], row.masked_failures)
        options.emit(rows)

    counter = counter_for(policy, source, pipeline.secrets)
    ignoring = [gate.baseline] if gate.baseline else []
    report, viewed = check_archive(
        paths, policy, source, replace(options, emit=emit, keeps_all=not spool, ignoring=ignoring), finish, counter
    )
    report.inputs.reviews = gate.named_reviews
    report = pipeline.gate(report, viewed, policy.redact, is_partial=bool(options.ids))
    if spool and (added := [result_line(result) for result in report.results if result.is_unchecked]):
        spool.spool(added)
    return pipeline.write(report, viewed=viewed)


def convert(paths: Sequence[str], reading: ReadOptions, policy: Path | None) -> Iterator[Trace]:
    """The traces in the native format. With a policy, they are masked as in a report."""
    redact, secrets = (load_policy(policy)[0].redact, Secrets.of_environment()) if policy else (None, Secrets())
    for recording in read_all(find_files(paths, [policy] if policy else []), reading):
        mask(None, [recording.trace], secrets, redact, context=_unread(recording), is_recorded=True)
        yield recording.trace


def _unread(recording: Recording) -> Any:
    """The record behind a trace that could not be read. Its error may quote a part that never reached the trace."""
    return recording.record.value if recording.trace.error is not None and recording.record is not None else None
