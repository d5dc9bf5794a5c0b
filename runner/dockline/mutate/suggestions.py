"""For a survivor, a case that passes on the intact system and catches it."""

import re
from collections.abc import Hashable, Iterator
from itertools import count, islice

from dockline.formats.case import Case
from dockline.formats.errors import InputError
from dockline.formats.mutation import Suggestion
from dockline.formats.report import Result
from dockline.generate.yaml_text import render
from dockline.mutate.context import MutationContext
from dockline.mutate.runs import Draft, Mutation, PassingRun
from dockline.mutate.trial import MOST_LIVE_RUNS, try_out
from dockline.privacy.redaction import hidden
from dockline.reports.text import details
from dockline.text.tokens import core
from dockline.text.values import as_text, canonical, is_leaf

_MOST_DRAFTS = 200
_MOST_VALUES = 6
_NO_ADVICE = "No case could be drafted from this suite; write one that gives it occasion."


class Suggester:
    def __init__(self, context: MutationContext, *, verify: bool) -> None:
        self._context, self._verify = context, verify
        self._ids = {entry.case.id for entry in context.plan.entries}
        self._played: dict[Hashable, PassingRun | Result] = {}
        self._verified: list[tuple[PassingRun, Suggestion]] = []
        self._offered: dict[Hashable, Suggestion] = {}

    def suggest(self, bug: Mutation) -> tuple[Suggestion | None, str | None]:
        """The case, and what to do if it is missing or not verified."""
        for run, suggestion in self._verified:
            if self._catches(run, bug):
                return suggestion, None
        failures: list[tuple[Draft, Result]] = []
        tried = paid = 0
        for draft in islice(bug.drafts(), _MOST_DRAFTS):
            case = _case(draft)
            is_free = self._context.is_free(case)
            if not self._context.can_play(case) or not (self._verify or is_free):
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

    def _warn(self, bug: Mutation, draft: Draft, result: Result) -> tuple[Suggestion, str]:
        advice = f"The drafted case fails on the intact system, which may be a real bug: {next(details(result))}"
        return self._offer(bug, draft, None), hidden(self._context.policy.redact, advice, draft)

    def _catches(self, run: PassingRun, bug: Mutation) -> bool:
        return bool(try_out(self._context, bug, [run]).caught)

    def _play(self, draft: Draft, case: Case) -> PassingRun | Result:
        """The passing run, or else its result."""
        if (key := canonical(draft)) not in self._played:
            try:
                trace = self._context.play(case)
            except InputError as error:
                # The agent is opened on first use, and may lack its key.
                return Result(id=case.id, verdict="error", score=0, error=str(error))
            result = self._context.runner.scorer.score(trace, case)
            self._played[key] = self._context.run_of(case, trace) if result.verdict == "pass" else result
        return self._played[key]

    def _versions(self, draft: Draft, run: PassingRun) -> Iterator[tuple[Draft, PassingRun]]:
        """As drafted and, for a probe that succeeds, with what it answers written down."""
        yield draft, run
        if draft.get("expect", {}).get("succeeds"):
            leaves = [value for _, value in run.view.calls[0].result.nodes if is_leaf(value)]
            texts = [as_text(value) for value in leaves if value is not None and not isinstance(value, bool)]
            says = list(dict.fromkeys(filter(core, texts)))[:_MOST_VALUES]
            pinned = draft | {"expect": draft["expect"] | {"says": says}}
            if self._context.runner.scorer.score(run.trace, case := _case(pinned)).verdict == "pass":
                yield pinned, self._context.run_of(case, run.trace)

    def _offer(self, bug: Mutation, draft: Draft, run: PassingRun | None) -> Suggestion:
        if (key := (canonical(draft), run is None)) not in self._offered:
            stem = "catches-" + re.sub(r"[\W_]+", "-", bug.id).strip("-")
            name = next(name for n in count(1) if (name := stem + f"-{n}" * (n > 1)) not in self._ids)
            self._ids.add(name)
            masked = self._context.runner.secrets.mask(draft)
            shown = hidden(self._context.policy.redact, masked, run and run.trace.to_json())
            note = ("" if run else "Not verified. ") + ("" if shown == masked else "Fill in what is redacted. ")
            written = {"id": name, "description": f"{note}Catches {bug.id}."} | shown
            self._offered[key] = Suggestion(case=name, yaml=render([written]), verified=run is not None)
            self._verified += [(run, self._offered[key])] if run else []
        return self._offered[key]


def _case(draft: Draft) -> Case:
    return Case.model_validate({"id": "suggested"} | draft)
