"""Finds the failures that an edited cassette hides, by replaying today's agent from the base's cassette."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel

from dockline.formats.base import digest
from dockline.formats.case import Case
from dockline.formats.cassette import Cassette
from dockline.formats.errors import InputError
from dockline.formats.finding import Finding
from dockline.formats.loaders.text import display_path
from dockline.formats.report import Result
from dockline.formats.review import MaskedFailure
from dockline.formats.trace import Trace
from dockline.gate.loosening.diff import Gate, current_cases, in_suite
from dockline.gate.loosening.renames.inference import Renaming
from dockline.gate.loosening.renames.renamer import with_words_replaced
from dockline.gate.loosening.rescorer import Masked, masked_failure
from dockline.gate.loosening.tree import Tree
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.session import CassetteError
from dockline.run.case_runner import RunOptions, open_runner
from dockline.run.cassette_finder import CassetteFinder
from dockline.scoring.scorer import NOWHERE, Scorer

_FORMAT_FIELDS = ("version", "now", "recorded_on", "provider", "method", "path", "status", "content_type")
_Broken = tuple[str, str, str | None]


def _renamed(part: Any, words: Mapping[str, str]) -> Any:
    """A recording is mostly the model's text, so each name is replaced wherever it stands as a word."""
    if isinstance(part, BaseModel):
        return part.model_copy(update={key: _renamed(each, words) for key, each in part if key not in _FORMAT_FIELDS})
    if isinstance(part, list):
        return [_renamed(member, words) for member in part]
    if isinstance(part, dict):
        return {with_words_replaced(key, words): _renamed(member, words) for key, member in part.items()}
    return with_words_replaced(part, words) if isinstance(part, str) else part


def _broken(finding: Finding) -> _Broken:
    # Another recording may have the same fault at another step.
    return finding.rule, finding.level, finding.tool


class CassetteAudit:
    """Compares the cassettes of one variant, in a run that replays them."""

    def __init__(self, renaming: Renaming[Gate], new: Gate, tree: Tree) -> None:
        old = renaming.base
        self._plan, self._scorer = new.plan, Scorer(new.plan.policy)
        self._words = {name.text: text for name, text in renaming.renames.items() if name.kind != "identity"}
        self._old, self._new = CassetteFinder(old.plan), CassetteFinder(new.plan)
        successors = current_cases(old, new) if tree.holds(self._old.store.folder) else {}
        self._predecessors = {
            successors[e.case.id].case.id: e.case for e in old.plan.entries if e.case.id in successors
        }
        if successors:
            tree.fetch(self._old.store.folder)
        self._loosening = in_suite(new, ("cassettes",), "were edited, and the base's show a failure that these do not")
        self._edited: dict[str, tuple[Cassette, set[_Broken], MaskedFailure | None]] = {}

    def observe(self, case: Case, result: Result, traces: Sequence[Trace]) -> None:
        """Notes a case that ran from another cassette than in the base. Its traces must not be redacted yet."""
        before = self._predecessors.get(case.id)
        if result.variant != self._plan.variant or before is None or result.verdict == "error":
            return
        with suppress(CassetteError, OSError):
            if self._old.path_of(before).read_bytes() == self._new.path_of(case).read_bytes():
                return
            cassette, trace = self._old.load(before), traces[0]
            earlier = _renamed(cassette, self._words).model_copy(update={"case": case.id})
            standing = {_broken(finding) for finding in result.findings}
            standing |= {(rule, "review", tool) for rule, level, tool in standing if level == "fail"}
            # The base's protected values count even where its recording no longer fits the agent.
            protected = [*(trace.protected or ()), *(earlier.protected if earlier.identity == trace.identity else ())]
            guarded = trace.model_copy(update={"protected": protected or None})
            standing |= {_broken(finding) for finding in self._scorer.score(trace, case).findings}
            self._edited[case.id] = (
                earlier,
                standing,
                self._lost(case, guarded, self._scorer.score(guarded, case), standing),
            )

    def _lost(self, case: Case, trace: Trace, then: Result, standing: set[_Broken]) -> MaskedFailure | None:
        lost = [each for each in then.findings if each.level != "warn" and _broken(each) not in standing]
        if then.verdict == "error" or not lost:
            return None
        failure = masked_failure(then.verdict, lost, trace, self._plan.policy.redact)
        # A sign-off covers this recording, and no later one.
        recording = self._new.load(case).model_dump(exclude={"case"}, exclude_defaults=True)
        failure.id, failure.digest = self._plan.result_id(case), digest([failure.digest, recording])[:23]
        failure.findings.append(f"edited: {display_path(self._new.path_of(case))}")
        return failure

    def replay_the_base(self, options: RunOptions, secrets: Secrets) -> Iterator[Masked]:
        """A cassette that no longer fits the agent ends in an error, and so shows nothing."""
        if not (entries := [entry for entry in self._plan.entries if entry.case.id in self._edited]):
            return
        failures = {name: failure for name, (_, _, failure) in self._edited.items()}
        with TemporaryDirectory(prefix="dockline-cassettes-") as folder:
            for name, (cassette, _, _) in self._edited.items():
                Path(folder, self._new.store.path_of(name).name).write_text(json.dumps(cassette.to_json()))
            config = self._plan.suite.cassettes.model_copy(update={"path": folder})
            plan = replace(self._plan, suite=self._plan.suite.model_copy(update={"cassettes": config}))
            try:
                with open_runner(plan, options, entries, secrets) as runner:
                    for case in (entry.case for entry in entries):
                        [(trace, then)] = runner.run_cases([(case, NOWHERE)])
                        failures[case.id] = self._lost(case, trace, then, self._edited[case.id][1]) or failures[case.id]
            except InputError as error:
                name, cause = self._plan.result_id(entries[0].case), error.problems[0].message
                yield self._loosening, MaskedFailure(id=name, verdict="error", findings=[cause], digest="error")
        yield from ((self._loosening, failure) for failure in failures.values() if failure)
