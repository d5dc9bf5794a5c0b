"""The audit for `--base`: each loosening becomes a result that waits for a sign-off."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dockline.formats.base import digest
from dockline.formats.case import Case
from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import Source
from dockline.formats.loaders.policies import is_policy, load_policy
from dockline.formats.policy import Policy, Redact
from dockline.formats.report import Result
from dockline.formats.review import Base
from dockline.formats.trace import Trace
from dockline.gate.loosening.comparison import Comparison, compare_gates, compare_policies, left_behind
from dockline.gate.loosening.diff import (
    COMPARATORS,
    Gate,
    LocatedLoosening,
    base_gates,
    in_suite,
    is_suite,
    located,
)
from dockline.gate.loosening.policy_fields import policy_loosenings
from dockline.gate.loosening.rescorer import Masked, Rescorer, SuiteRescorer
from dockline.gate.loosening.results import loosening_results
from dockline.gate.loosening.tree import NewFileError, Tree
from dockline.gate.loosening.walk import FieldChange, FieldPair, plain
from dockline.privacy.masking import hidden
from dockline.privacy.secrets import Secrets
from dockline.readers.inputs import STDIN, find_files
from dockline.readers.options import ReadOptions
from dockline.readers.recordings import read_all
from dockline.run.case_runner import CaseRunner, RunOptions
from dockline.run.plan import Plan
from dockline.run.variants import variant_plans
from dockline.scoring.scorer import Origin
from dockline.text.values import same

if TYPE_CHECKING:
    from dockline.gate.loosening.cassettes import CassetteAudit

_POLICY_KEYS = (("version", "name", "tools"), ("version", "extend"), ("policy_id",), ("allowed_tools",))


def _is_as_strict(policy: Policy, source: Source, nearest: Path, tree: Tree) -> bool:
    """Compares a new policy with the base's version of one that it extends, or else with the one most like it."""
    try:
        parents = (tree.base_path_of(parent.path) for parent in reversed(source.parents))
        other, _ = load_policy(next(filter(is_policy, parents), nearest), tree.read)
        return not any(policy_loosenings(FieldPair(other, policy, COMPARATORS)))
    except InputError:
        return False


def _traces_in(paths: Iterable[str], reading: ReadOptions) -> Iterator[Trace]:
    """The traces in those of the files that exist and can be read twice."""
    with suppress(InputError):
        for path in (path for path in paths if path != STDIN):
            with suppress(InputError):
                files = [file for file in find_files([path]) if file.size is not None]
                yield from (recording.trace for recording in read_all(files, reading))


class BaseAudit:
    """Collects the loosenings against one base, and the failures that each masks."""

    def __init__(self, tree: Tree, secrets: Secrets) -> None:
        self.base = Base(name=tree.name)
        self._tree, self._secrets = tree, secrets
        self._redact: Redact | None = None
        self._rescorers: list[Rescorer] = []
        self._found: dict[str, LocatedLoosening] = {}
        self._without_renames: dict[str, LocatedLoosening] = {}
        self._comparisons: list[Comparison[Gate]] = []
        self._cassette_audits: list[CassetteAudit] = []

    @property
    def has_changes(self) -> bool:
        return bool(self._rescorers or self._found)

    def compare_policy(self, policy: Policy, source: Source, logs: Sequence[str], reading: ReadOptions) -> None:
        """Compares only the policy with the base's, since that is the whole gate of `check`. `logs` show renames."""
        origin, self._redact = Origin.of(source), policy.redact

        def of_whole(what: str, after: str | None = None) -> LocatedLoosening:
            return located("policy", FieldChange((), (), (), what, None, after), origin)

        try:
            path = self._old_file(source.path, is_policy, *_POLICY_KEYS)
            old = load_policy(path, self._tree.read) if path else None
        except InputError as error:
            # A further policy loosens nothing if it is at least as strict as the one that it is most like.
            self.base.first_adoption = isinstance(error, NewFileError) and _is_as_strict(
                policy, source, error.nearest, self._tree
            )
            if not self.base.first_adoption:
                self._add(of_whole(self._tree.why_not_compared(error), digest(plain(policy))))
            return
        if old and not same(plain(old[0]), plain(policy)):
            old_logs = (str(self._tree.base_path_of(Path(each))) for each in logs)
            found = compare_policies(old, (policy, source), _traces_in(old_logs, reading), _traces_in(logs, reading))
            fallback = of_whole("passes what the base's does not")
            self._use(found, Rescorer(found.renaming.base, policy, found.loosenings, fallback))

    def compare_suite(self, plan: Plan, runners: Sequence[CaseRunner]) -> None:
        """`runners` are those of the variants that run, which know what tools their service offers."""
        news, self._redact = [Gate.of(each) for each in variant_plans(plan)], plan.policy.redact
        try:
            path = self._old_file(plan.source.path, is_suite, ("version", "policy", "cases"))
            olds = base_gates(self._tree, path, plan) if path else []
        except InputError as error:
            # A sign-off then vouches for the whole gate, so it is bound to all of it.
            whole = [[plain(g.plan.suite), plain(g.plan.policy), [plain(e.case) for e in g.plan.entries]] for g in news]
            self._add(in_suite(news[0], (), self._tree.why_not_compared(error), after=digest(whole)))
            return

        def compare(old: Gate, new: Gate) -> Comparison[Gate]:
            own = [runner for runner in runners if runner.plan.variant == new.plan.variant] or runners
            return compare_gates(old, new, [spec for runner in own for spec in runner.preflight.offered])

        for old in olds:
            name = old.plan.variant
            # When a suite gets its first variants, the one that is most like it is compared with it.
            if candidates := [compare(old, new) for new in news if name in (None, new.plan.variant)]:
                self._comparisons.append(min(candidates, key=lambda each: len(each.loosenings)))
            elif name is not None:
                self._add(in_suite(news[0], ("variants", name), "was removed", plain(old.plan.suite.variants[name])))
        self._comparisons = self._comparisons or [compare(old, new) for old in olds[:1] for new in news]
        for found in self._comparisons:
            self._use(found, SuiteRescorer(found.renaming.base, found.new, found.loosenings))
            self._redact = self._comparisons[0].new.plan.policy.redact
            if runners[0].options.cassettes in ("replay", "replay-model"):
                from dockline.gate.loosening.cassettes import CassetteAudit

                self._cassette_audits.append(CassetteAudit(found.renaming, found.new, self._tree))

    def _old_file(self, path: Path, is_of_kind: Callable[[Path], bool], *keys: Sequence[str]) -> Path | None:
        old = self._tree.earlier_version(path, is_of_kind, keys)
        self.base.first_adoption = old is None
        self.base.suite = old.relative_to(self._tree.root).as_posix() if old else None
        return old

    def _use(self, comparison: Comparison[Any], rescorer: Rescorer) -> None:
        self._rescorers.append(rescorer)
        for loosening in rescorer.loosenings:
            self._add(loosening)
        for loosening in comparison.without_renames:
            self._add(loosening, self._without_renames)
        if renames := hidden(self._redact, self._secrets.mask(comparison.renaming.descriptions)):
            self.base.renames = list(dict.fromkeys([*(self.base.renames or ()), *renames]))

    def _add(self, loosening: LocatedLoosening, to: dict[str, LocatedLoosening] | None = None) -> LocatedLoosening:
        """The same loosening in several variants is one result. Different ones with one id are numbered."""
        name = masked_id = hidden(self._redact, self._secrets.mask_text(loosening.id), loosening.change.before)
        found, number = self._found if to is None else to, 1
        while found.setdefault(name, loosening).change != loosening.change:
            number += 1
            name = f"{masked_id}#{number}"
        return found[name]

    def masked_in(self, result: Result, traces: Sequence[Trace]) -> list[Masked]:
        """What the base's gate would have stopped. It changes nothing, so a worker process may call it."""
        return [masked for each in self._rescorers for trace in traces for masked in each.masked_in(result, trace)]

    def record(self, result_id: str, masked: Iterable[Masked]) -> None:
        for loosening, failure in masked:
            lines = self._secrets.mask(failure.findings)
            self._add(loosening).hides.setdefault(
                result_id, failure.model_copy(update={"id": result_id, "findings": lines})
            )

    def observe(self, case: Case, result: Result, traces: Sequence[Trace]) -> None:
        """Looks at a case of a run, before it is redacted."""
        for comparison in (each for each in self._comparisons if each.new.plan.variant == result.variant):
            if found := left_behind(comparison, traces):
                self._add(found)
        for audit in self._cassette_audits:
            audit.observe(case, result, traces)

    def run_changed_cases(self, options: RunOptions) -> None:
        """Runs the base's version of each case, and of each cassette, that has changed."""
        runs = [each.run_changed_cases for each in self._rescorers if isinstance(each, SuiteRescorer)]
        for run in (*runs, *(each.replay_the_base for each in self._cassette_audits)):
            for masked in run(options, self._secrets):
                self.record(masked[1].id, [masked])

    def results(self) -> list[Result]:
        return loosening_results(self._found, self._without_renames, self._secrets, self._redact)
