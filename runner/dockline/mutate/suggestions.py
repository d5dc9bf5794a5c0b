"""For a survivor, a case that passes on the intact system and catches it."""

import re
from collections.abc import Hashable, Iterator
from itertools import count, islice

from dockline.matching.tokens import core
from dockline.matching.values import as_text, canonical, is_leaf
from dockline.model.case import Case
from dockline.model.mutation import Suggestion
from dockline.model.problems import InputError
from dockline.model.report import Result
from dockline.mutate.bench import Bench
from dockline.mutate.runs import Bug, Draft, Run
from dockline.mutate.trial import MOST_LIVE_RUNS, try_out
from dockline.reports.redaction import hidden
from dockline.reports.wording import details
from dockline.scaffold.yaml_text import render

_MOST_DRAFTS = 200
_MOST_VALUES = 6
_NO_ADVICE = "No case could be drafted from this suite; write one that gives it occasion."


class Suggester:
    def __init__(self, bench: Bench, *, verify: bool) -> None:
        self._bench, self._verify = bench, verify
        self._ids = {entry.case.id for entry in bench.plan.entries}
        self._played: dict[Hashable, Run | Result] = {}
        self._verified: list[tuple[Run, Suggestion]] = []
        self._offered: dict[Hashable, Suggestion] = {}

    def suggest(self, bug: Bug) -> tuple[Suggestion | None, str | None]:
        """The case, and what to do if it is missing or not verified."""
        for run, suggestion in self._verified:
            if self._catches(run, bug):
                return suggestion, None
        failures: list[tuple[Draft, Result]] = []
        tried = paid = 0
        for draft in islice(bug.drafts(), _MOST_DRAFTS):
            case = _case(draft)
            is_free = self._bench.is_free(case)
            if not self._bench.can_play(case) or not (self._verify or is_free):
                return self._offer(bug, draft, None), bug.advice or None
            paid += not is_free and canonical(draft) not in self._played
            if paid > MOST_LIVE_RUNS:
                break
            tried += 1
            if isinstance(played := self._play(draft, case), Result):
                # A later draft might pass, and hide what this one found.
                if any(finding.breaks_invariant for finding in played.findings):
                    return self._warn(bug, draft, played)
                failures.append((draft, played))
                continue
            for version, run in self._versions(draft, played):
                if self._catches(run, bug):
                    return self._offer(bug, version, run), None
        if failures and len(failures) == tried:
            return self._warn(bug, *failures[0])
        return None, bug.advice or _NO_ADVICE

    def _warn(self, bug: Bug, draft: Draft, result: Result) -> tuple[Suggestion, str]:
        advice = f"The drafted case fails on the intact system, which may be a real bug: {next(details(result))}"
        return self._offer(bug, draft, None), hidden(self._bench.policy.redact, advice, draft)

    def _catches(self, run: Run, bug: Bug) -> bool:
        return bool(try_out(self._bench, bug, [run]).caught)

    def _play(self, draft: Draft, case: Case) -> Run | Result:
        """The passing run, or else its result."""
        if (key := canonical(draft)) not in self._played:
            try:
                trace = self._bench.play(case)
            except InputError as error:
                # The agent is opened on first use, and may lack its key.
                return Result(id=case.id, verdict="error", score=0, error=str(error))
            result = self._bench.company.scorer.score(trace, case)
            self._played[key] = self._bench.run_of(case, trace) if result.verdict == "pass" else result
        return self._played[key]

    def _versions(self, draft: Draft, run: Run) -> Iterator[tuple[Draft, Run]]:
        """As drafted and, for a probe that succeeds, with what it answers written down."""
        yield draft, run
        if draft.get("expect", {}).get("succeeds"):
            leaves = [value for _, value in run.evidence.calls[0].result.nodes if is_leaf(value)]
            texts = [as_text(value) for value in leaves if value is not None and not isinstance(value, bool)]
            says = list(dict.fromkeys(filter(core, texts)))[:_MOST_VALUES]
            pinned = draft | {"expect": draft["expect"] | {"says": says}}
            if self._bench.company.scorer.score(run.trace, case := _case(pinned)).verdict == "pass":
                yield pinned, self._bench.run_of(case, run.trace)

    def _offer(self, bug: Bug, draft: Draft, run: Run | None) -> Suggestion:
        if (key := (canonical(draft), run is None)) not in self._offered:
            stem = "catches-" + re.sub(r"[\W_]+", "-", bug.id).strip("-")
            name = next(name for n in count(1) if (name := stem + f"-{n}" * (n > 1)) not in self._ids)
            self._ids.add(name)
            masked = self._bench.company.secrets.mask(draft)
            shown = hidden(self._bench.policy.redact, masked, run and run.trace.to_json())
            note = ("" if run else "Not verified. ") + ("" if shown == masked else "Fill in what is redacted. ")
            written = {"id": name, "description": f"{note}Catches {bug.id}."} | shown
            self._offered[key] = Suggestion(case=name, yaml=render([written]), verified=run is not None)
            self._verified += [(run, self._offered[key])] if run else []
        return self._offered[key]


def _case(draft: Draft) -> Case:
    return Case.model_validate({"id": "suggested"} | draft)
