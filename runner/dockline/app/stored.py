"""The commands that work on stored reports: `merge`, `compare`, `review` and `publish`."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

from dockline.app.pipeline import GateOptions, Pipeline, stored_reviews
from dockline.formats.base import DEFAULT_SUITE
from dockline.formats.errors import InputError, unknown_name_message
from dockline.formats.report import Report, Result, Verdict
from dockline.formats.review import ReviewDecision
from dockline.gate import sign_offs
from dockline.gate.loosening.tree import git
from dockline.results.folder import StoredReport, load_stored, read_report
from dockline.results.merge import load_parts, merged_loosenings, merged_report, merged_traces


def merge(pipeline: Pipeline, paths: Sequence[Path], gate: GateOptions) -> Report:
    """Joins shards, and gates the whole with the shards' own baseline and decisions unless others are given."""
    parts = load_parts(paths)
    inputs = parts[0].report.inputs
    used = next((part.report.comparison.baseline for part in parts if part.report.comparison), None)
    if gate.baseline is None and used:
        if not Path(used).exists():
            raise InputError(f"the shards were compared with {used}, which is not here; give it with --baseline")
        gate = replace(gate, baseline=Path(used))
    gate = replace(gate, reviews=stored_reviews(inputs)) if gate.reviews is True else gate
    pipeline.start(gate, Path(inputs.suite or DEFAULT_SUITE))
    report, traces = merged_report(parts), merged_traces(parts)
    pipeline.mask_stored(StoredReport("", report, traces or ()))
    return pipeline.write(pipeline.gate(report, traces or (), loosenings=merged_loosenings(parts)), traces)


def compare(pipeline: Pipeline, baseline: Path, candidate: Path) -> Report:
    """Gates a stored run against another, which is its baseline."""
    pipeline.baseline, stored = load_stored(baseline), load_stored(candidate)
    if pipeline.folder and not pipeline.folder.is_among([candidate]):
        pipeline.folder.clear(traces=True)
    pipeline.mask_stored(stored)
    return pipeline.write(pipeline.gate(stored.report, stored.traces), stored.traces or None)


@dataclass(frozen=True)
class ReviewQueue:
    """A stored report's results, with today's decisions from `file` applied."""

    stored: StoredReport
    file: Path
    results: list[Result]

    @classmethod
    def load(cls, out: Path, reviews: Path | None) -> "ReviewQueue":
        Pipeline().mask_stored(stored := load_stored(out))
        inputs = stored.report.inputs
        file = reviews or Path(inputs.reviews or sign_offs.file_beside(Path(inputs.suite or DEFAULT_SUITE)))
        decisions = sign_offs.read_decisions(file) if file.exists() else []
        return cls(stored, file, sign_offs.with_decisions(stored.report.results, decisions, sign_offs.today()))

    def chosen(self, patterns: Sequence[str]) -> list[Result]:
        """The results with these ids, and those under review that match these patterns. Raises InputError."""
        by_id, chosen = {result.id: result for result in self.results}, dict[str, Result]()
        for pattern in patterns:
            waiting = (r.id for r in self.results if r.scored_verdict == "review" and fnmatchcase(r.id, pattern))
            if not (names := [pattern] if pattern in by_id else list(waiting)):
                raise InputError(unknown_name_message("result", pattern, by_id))
            chosen |= {name: by_id[name] for name in names}
        return list(chosen.values())

    def decide(
        self, ids: Sequence[str], accept: bool, why: str, by: str | None, expires: str | None
    ) -> list[ReviewDecision]:
        decisions = sign_offs.new_decisions(self.chosen(ids), accept, why, _git_user() if by is None else by, expires)
        sign_offs.record(self.file, decisions)
        return decisions


def _git_user() -> str:
    name, mail = (
        git(Path(), "config", f"user.{key}").stdout.decode(errors="replace").strip() for key in ("name", "email")
    )
    if not name and not mail:
        raise InputError('git has no "user.name"; say who decides with --by')
    return f"{name} <{mail}>" if name and mail else name or mail


def publish(out: Path, name: str | None, verdict: Verdict | None) -> tuple[list[str], list[str]]:
    """Posts the report in `out` to GitHub, unless it contradicts `verdict`. Returns what was done, and any warnings."""
    from dockline.publish.api import read_job
    from dockline.publish.posting import post_all

    job, path = read_job(os.environ, name), out / "report.json"
    report, warnings = None, []
    try:
        found = None if verdict == "error" and not path.exists() else read_report(path)
        if found and verdict not in (None, found.verdict):
            raise InputError(f'it ended with "{verdict}", but its report says "{found.verdict}"')
        report = found
    except InputError as error:
        warnings.append(f"the gate counts as not run: {error.problems[0]}")
    done, failed = post_all(job, report)
    return done, warnings + failed
