"""Everything that a run needs, loaded and checked before any agent starts."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from dockline.formats.case import Case
from dockline.formats.errors import Diagnostic, Diagnostics, FieldError, InputError
from dockline.formats.loaders.documents import Source, load
from dockline.formats.loaders.policies import load_policy
from dockline.formats.loaders.text import display_path
from dockline.formats.policy import Policy
from dockline.formats.report import Inputs
from dockline.formats.suite import Suite
from dockline.run.corpus import LoadedCase, case_mistakes, has_case_files, load_cases
from dockline.text.values import quote


class SuiteFiles(NamedTuple):
    """A suite, and any cases or policy to use instead of its own."""

    suite: Path
    cases: Sequence[Path] = ()
    policy: Path | None = None


@dataclass(frozen=True)
class Plan:
    suite: Suite
    source: Source
    policy: Policy
    policy_source: Source
    entries: list[LoadedCase]
    inputs: Inputs
    variant: str | None = None

    def result_id(self, case: Case) -> str:
        return case.id if self.variant is None else f"{case.id}@{self.variant}"


def load_plan(
    suite_path: Path, case_paths: Sequence[Path] = (), policy_path: Path | None = None, *, needs_cases: bool = True
) -> Plan:
    """Raises InputError with the mistakes of all the files at once."""
    if not suite_path.exists():
        hint = "no such suite; name one with --suite, or start one with `dockline init`"
        raise InputError(Diagnostic(hint, display_path(suite_path)))
    suite, source = load(suite_path, Suite)
    if not needs_cases:
        suite.cases = [path for path in suite.cases if has_case_files(source.resolve(path))]
    elif not (suite.cases or case_paths):
        source.refuse([FieldError((), 'missing key "cases", which only `dockline audit` can do without')])
    named = {} if policy_path else {("policy",): suite.policy}
    named_cases = {} if case_paths else {("cases", position): path for position, path in enumerate(suite.cases)}
    source.refuse(
        FieldError(route, f"no such file or folder: {display_path(source.resolve(path))}")
        for route, path in (*named.items(), *named_cases.items())
        if not source.resolve(path).exists()
    )
    problems = Diagnostics()
    with problems.collecting():
        policy, policy_source = load_policy(policy_path or source.resolve(suite.policy))
    with problems.collecting():
        entries = load_cases(case_paths or [source.resolve(path) for path in suite.cases])
        problems += [entry.problem(mistake) for entry in entries for mistake in case_mistakes(entry.case, suite)]
        if not suite.has_tools and (needy := next((e.case for e in entries if e.case.needs_service), None)):
            source.refuse([FieldError((), f'missing key "tools", which the case {quote(needy.id)} needs')])
    problems.raise_any()
    for entry in entries:
        if entry.case.needs_service:
            entry.case.identity = entry.case.identity or next(iter(suite.identities), None)
    inputs = Inputs(
        command="run",
        suite=display_path(suite_path),
        policy=display_path(policy_path) if policy_path else None,
        paths=[display_path(path) for path in case_paths],
    )
    return Plan(suite, source, policy, policy_source, entries, inputs)
