"""Scoring traces that were recorded elsewhere."""

import hashlib
from collections.abc import Callable, Sequence
from pathlib import Path

from dockline.files.documents import load
from dockline.files.text import shown
from dockline.model.policy import Policy
from dockline.model.problems import InputError, unknown
from dockline.model.report import Inputs, Report, Result, digest
from dockline.readers.options import BY_SHAPE, ReadOptions
from dockline.readers.recordings import STDIN, STDIN_NAME, Recording, find_files, name_of, read_all
from dockline.reports.assemble import assemble
from dockline.reports.inert import option, shell_words
from dockline.rules.scorer import Origin, Scorer


def check_paths(
    paths: Sequence[str],
    policy_path: Path,
    *,
    options: ReadOptions = BY_SHAPE,
    ids: Sequence[str] = (),
    ignoring: Sequence[Path] = (),
    command: str = "dockline",
    on_result: Callable[[Result], None] = lambda _: None,
) -> Report:
    """`ignoring` names files that a folder may hold but that are no traces, such as the last report."""
    policy, source = load(policy_path, Policy)
    scorer = Scorer(policy, Origin(source.file, source.line_of))
    results, seen, empty_files = [], [], []
    corpus = hashlib.sha256()
    files = find_files(paths, [policy_path, *ignoring])
    flags = [*option("--policy", source.file), *(word for flag in options.flags() for word in option(*flag))]
    for recording in read_all(files, options):
        trace = recording.trace
        if ids:
            seen.append(trace.id)
            if trace.id not in ids:
                continue
        result = scorer.score(trace, origin=Origin(recording.file, recording.line_of))
        for finding in result.findings:
            finding.file = recording.file_of(finding.step)
        result.reproduce = _reproduction(command, recording, flags)
        corpus.update(digest(trace.to_json()).encode())
        results.append(result)
        if recording.is_placeholder:
            empty_files.append(f"{trace.error}, so there is nothing to judge")
        on_result(result)
    if missing := [name for name in ids if name not in seen]:
        raise InputError(*(f"--id matches nothing: {unknown('trace', name, seen)}" for name in missing))
    if len(empty_files) == len(results):
        raise InputError(*empty_files)
    # Traces that are made of spans were read last.
    positions = {name_of(path): position for position, path in enumerate(files)}
    results.sort(key=lambda result: positions.get(result.file or "", 0))
    inputs = Inputs(command="check", policy=shown(policy_path), paths=list(paths))
    return assemble(results, policy, inputs, f"sha256:{corpus.hexdigest()}")


def _reproduction(command: str, recording: Recording, flags: Sequence[str]) -> str:
    files = [STDIN if file == STDIN_NAME else f"./{file}" if file.startswith("-") else file for file in recording.files]
    words = ["check", *files, *flags]
    if recording.trace.id.isprintable() and not recording.is_renamed:
        words += option("--id", recording.trace.id)
    return f"{command} {shell_words(*words)}"
