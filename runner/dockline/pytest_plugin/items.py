"""A suite as a pytest file, and each of its cases as a test."""

import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import pytest

from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import read_source
from dockline.pytest_plugin.shared_run import INTERRUPTED, run_once
from dockline.reports import coverage
from dockline.reports.assertion import failure_text
from dockline.reports.text import place
from dockline.results.folder import StoredReport
from dockline.run.corpus import LoadedCase
from dockline.run.plan import load_plan
from dockline.run.variants import variant_plans
from dockline.text.escaping import option


def is_suite(path: Path) -> bool:
    """Whether the file is meant as a suite, valid or not. Other plugins collect YAML files too."""
    if path.name.lower().startswith("dockline."):
        return True
    with suppress(InputError):
        data = read_source(path).data
        return isinstance(data, dict) and data.keys() >= {"policy", "cases"}
    return False


class SuiteFile(pytest.File):
    """The first of its tests runs all that were selected, and each then reports its own result."""

    _outcome: StoredReport | str | None = None
    _has_to_conclude = False

    def collect(self) -> list[pytest.Item]:
        try:
            plans = variant_plans(load_plan(self.path))
        except InputError as error:
            raise self.CollectError(str(error)) from None
        self._cases = [
            CaseTest.from_parent(self, name=plan.result_id(entry.case), entry=entry, variant=plan.variant)
            for plan in plans
            for entry in plan.entries
        ]
        return list(self._cases)

    def stored_run(self) -> StoredReport:
        if self._outcome is None:
            self._outcome = INTERRUPTED
            self._outcome, self._has_to_conclude = run_once(self.config, self.path, self._selection())
        if isinstance(self._outcome, str):
            pytest.fail(self._outcome, pytrace=False)
        return self._outcome

    def _selected(self) -> list["CaseTest"]:
        return [item for item in self.session.items if isinstance(item, CaseTest) and item.path == self.path]

    def _selection(self) -> list[str]:
        """The flags that choose the selected cases. A whole run has none, so that it also judges its coverage."""
        words, selected = [], self._selected()
        for flag in ("--case", "--variant"):
            chosen, every = ({each.selectors[flag] for each in cases} for cases in (selected, self._cases))
            words += [word for name in sorted(chosen) for word in option(flag, name)] if chosen != every else []
        return words

    def teardown(self) -> None:
        """Reports what belongs to no test: warnings, loosenings and what went unchecked. One process does so."""
        has_to_conclude, self._has_to_conclude = self._has_to_conclude, False
        if not has_to_conclude or not isinstance(stored := self._outcome, StoredReport):
            return
        notes = [f"drift at {place(each)}: {each.message}" for each in stored.report.drift]
        notes += [f"unchecked at {place(each)}: {each.message}" for each in coverage.warnings(stored.report)]
        with warnings.catch_warnings():
            # A project that turns warnings into errors still gets the verdict of `dockline run`.
            warnings.simplefilter("always")
            for note in notes:
                warnings.warn_explicit(note, UserWarning, str(self.path), 0)
        tests = {each.name for each in self._selected()}
        others = [each for each in stored.report.results if each.id not in tests and each.verdict != "pass"]
        if texts := [failure_text(each, stored.trace_of.get(each.id)) for each in others]:
            pytest.fail("\n\n".join(["The suite's run did not pass as a whole.", *texts]), pytrace=False)


class CaseTest(pytest.Function):
    """A function, so that the project's autouse fixtures can start what the agent needs."""

    def __init__(self, *, parent: SuiteFile, entry: LoadedCase, variant: str | None, **others: Any) -> None:
        super().__init__(parent=parent, callobj=lambda: None, **others)
        self._suite, self._entry = parent, entry
        self.selectors = {"--case": entry.case.id, "--variant": variant or ""}
        self.extra_keyword_matches.update(filter(None, [entry.case.category]))

    def runtest(self) -> None:
        stored = self._suite.stored_run()
        if (result := stored.results.get(self.name)) is None:
            pytest.fail("the run has no result for this case; choose cases with pytest's -k", pytrace=False)
        if result.verdict != "pass":
            text = failure_text(result, stored.trace_of.get(result.id))
            pytest.fail(f"{text}\nviewer: {stored.name}/report.html", pytrace=False)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self._entry.source.path, self._entry.line_of(()) - 1, self.name
