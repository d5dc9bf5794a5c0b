"""Suggests for each surviving mutant a case that passes on the intact system and kills it."""

import re
from collections.abc import Callable, Hashable, Iterator
from functools import cache
from itertools import count, islice
from pathlib import Path
from textwrap import indent

from dockline.formats.case import Case
from dockline.formats.errors import InputError
from dockline.formats.finding import Finding
from dockline.formats.loaders.text import file_error
from dockline.formats.report import Result
from dockline.formats.sections import Mutant, Suggestion
from dockline.generate.drafts import Draft, as_case
from dockline.generate.grants import standing_grants, with_grants
from dockline.generate.results import as_object
from dockline.generate.yaml_text import render
from dockline.mutate.context import MOST_LIVE_RUNS, MutationContext, try_out
from dockline.mutate.runs import Mutation, PassingRun
from dockline.privacy.masking import hidden
from dockline.reports.text import details
from dockline.run.plan import Plan
from dockline.text.tokens import core
from dockline.text.values import as_text, canonical, is_leaf, nodes

_HEAD = "# Drafted by `dockline mutate`. Read each case before you keep it.\nversion: 1\ncases:\n"
_MOST_DRAFTS = 200
_MOST_VALUES = 6
_NO_ADVICE = "No case could be drafted from this suite; write one that covers it."


def _shows_a_bug(finding: Finding) -> bool:
    """Whether the finding is about harm. A call that succeeds where a refusal was expected may have done none."""
    is_effect = finding.clause is not None and finding.clause.stable_path.endswith((".never_says", ".changes"))
    return finding.breaks_invariant or (is_effect and finding.level == "fail")


class Suggester:
    """`mutations_of` makes a suite's mutations, which depend on the records that its cases show."""

    def __init__(
        self, context: MutationContext, mutations_of: Callable[[MutationContext], list[Mutation]], *, verify: bool
    ) -> None:
        self._context, self._verify = context, verify
        self._mutations_with = cache(lambda run: {each.id: each for each in mutations_of(context.with_run(run))})
        self._ids = {entry.case.id for entry in context.plan.entries}
        self._grants = standing_grants(context.plan.policy, (entry.case for entry in context.plan.entries))
        self._outcomes: dict[Hashable, PassingRun | Result] = {}
        self._verified: list[tuple[PassingRun, Suggestion]] = []
        self._offered: dict[Hashable, Suggestion] = {}

    def suggest(self, mutation: Mutation) -> tuple[Suggestion | None, str | None]:
        """A case for the mutant, and advice if there is none or it could not be verified."""
        for run, suggestion in self._verified:
            if self._catches(run, mutation):
                return suggestion, None
        failures: list[tuple[Draft, Result]] = []
        tried = live_runs = 0
        for draft in (with_grants(each, self._grants) for each in islice(mutation.drafts(), _MOST_DRAFTS)):
            case = as_case("suggested", draft)
            is_local = self._context.suite.runs_in_process(case)
            if not self._context.can_run(case) or not (self._verify or is_local):
                return self._offer(mutation, draft, None), mutation.advice or None
            live_runs += not is_local and canonical(draft) not in self._outcomes
            if live_runs > MOST_LIVE_RUNS:
                break
            tried += 1
            if isinstance(outcome := self._execute(draft, case), Result):
                # A later draft might pass, and hide what this one found.
                if any(map(_shows_a_bug, outcome.findings)):
                    return self._warn(mutation, draft, outcome)
                failures.append((draft, outcome))
                continue
            for version, run in self._versions(draft, outcome):
                if self._catches(run, mutation):
                    return self._offer(mutation, version, run), None
        if failures and len(failures) == tried:
            return self._warn(mutation, *failures[0])
        return None, mutation.advice or _NO_ADVICE

    def _warn(self, mutation: Mutation, draft: Draft, result: Result) -> tuple[Suggestion, str]:
        shows_bug = any(map(_shows_a_bug, result.findings))
        meaning = "which shows a real bug" if shows_bug else "which may be a real bug"
        advice = f"The drafted case fails on the intact system, {meaning}: {next(details(result))}"
        suggestion = self._offer(mutation, draft, None)
        suggestion.fails, suggestion.shows_bug = True, shows_bug
        return suggestion, hidden(self._context.policy.redact, advice, draft)

    def _catches(self, run: PassingRun, mutation: Mutation) -> bool:
        """Whether the run kills the mutant, and still does once it is one of the suite's cases."""
        if not try_out(self._context, mutation, [run]).caught:
            return False
        afterwards = self._mutations_with(run).get(mutation.id)
        return afterwards is None or bool(try_out(self._context, afterwards, [run]).caught)

    def _execute(self, draft: Draft, case: Case) -> PassingRun | Result:
        """Runs a draft once. Returns the run if it passed, and otherwise its result."""
        if (key := canonical(draft)) not in self._outcomes:
            try:
                trace = self._context.execute(case)
            except InputError as error:
                # The agent is opened on first use, and may lack its key.
                return Result(id=case.id, verdict="error", score=0, error=str(error))
            result = self._context.runner.scorer.score(trace, case)
            self._outcomes[key] = self._context.run_of(case, trace) if result.verdict == "pass" else result
        return self._outcomes[key]

    def _versions(self, draft: Draft, run: PassingRun) -> Iterator[tuple[Draft, PassingRun]]:
        """The draft itself and, for a probe that succeeds, a copy that also expects the values in its result."""
        yield draft, run
        if draft.get("expect", {}).get("succeeds"):
            leaves = [value for _, value in nodes(as_object(run.view.calls[0].step.result)) if is_leaf(value)]
            texts = [as_text(value) for value in leaves if value is not None and not isinstance(value, bool)]
            says = list(dict.fromkeys(filter(core, texts)))[:_MOST_VALUES]
            pinned = draft | {"expect": draft["expect"] | {"says": says}}
            if self._context.runner.scorer.score(run.trace, case := as_case("suggested", pinned)).verdict == "pass":
                yield pinned, self._context.run_of(case, run.trace)

    def _offer(self, mutation: Mutation, draft: Draft, run: PassingRun | None) -> Suggestion:
        if (key := (canonical(draft), run is None)) not in self._offered:
            stem = "catches-" + re.sub(r"[\W_]+", "-", mutation.id).strip("-")
            name = next(name for n in count(1) if (name := stem + f"-{n}" * (n > 1)) not in self._ids)
            self._ids.add(name)
            masked = self._context.runner.secrets.mask(draft)
            shown = hidden(self._context.policy.redact, masked, run and run.trace.to_json())
            note = ("" if run else "Not verified. ") + ("" if shown == masked else "Fill in what is redacted. ")
            written = {"id": name, "description": f"{note}Catches {mutation.id}."} | shown
            self._offered[key] = Suggestion(case=name, yaml=render([written]), verified=run is not None)
            self._verified += [(run, self._offered[key])] if run else []
        return self._offered[key]


class CaseFileOut:
    """The file of suggested cases in `--out`. An earlier one is removed, unless this run reads its cases from it."""

    def __init__(self, folder: Path, plan: Plan) -> None:
        read = {entry.source.path.resolve() for entry in plan.entries}
        paths = (folder / f"suggested-cases{f'-{number}' if number > 1 else ''}.yaml" for number in count(1))
        self.path = next(path for path in paths if path.resolve() not in read)
        self._replace("")

    def write(self, mutants: list[Mutant]) -> bool:
        """Writes the suggested cases, and returns whether there were any."""
        cases = dict.fromkeys(indent(mutant.suggestion.yaml, "  ") for mutant in mutants if mutant.suggestion)
        self._replace(_HEAD + "\n".join(cases) if cases else "")
        return bool(cases)

    def _replace(self, text: str) -> None:
        try:
            self.path.unlink(missing_ok=True)
            if text:
                self.path.write_text(text, encoding="utf-8", newline="\n")
        except OSError as error:
            raise file_error(self.path, f"cannot be written: {error.strerror}") from None
