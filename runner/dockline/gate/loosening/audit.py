"""The audit for `--base`: each loosening becomes a result that waits for a sign-off."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from dockline.formats.base import digest
from dockline.formats.errors import InputError
from dockline.formats.finding import Finding
from dockline.formats.loaders.documents import Source
from dockline.formats.loaders.policies import is_policy, load_policy
from dockline.formats.policy import Policy, Redact
from dockline.formats.report import Result
from dockline.formats.review import LOOSENING, Base, Loosening, Review
from dockline.formats.trace import Trace
from dockline.gate.loosening.diff import (
    COMPARATORS,
    Gate,
    LocatedLoosening,
    base_gates,
    find_loosenings,
    in_suite,
    is_suite,
    located,
    of_policy,
)
from dockline.gate.loosening.policy_fields import policy_loosenings
from dockline.gate.loosening.rescorer import Masked, Rescorer, SuiteRescorer
from dockline.gate.loosening.tree import NewFileError, Tree
from dockline.gate.loosening.walk import FieldChange, FieldPair, plain
from dockline.privacy.masking import hidden
from dockline.privacy.secrets import Secrets
from dockline.run.case_runner import RunOptions
from dockline.run.plan import Plan
from dockline.run.variants import variant_plans
from dockline.scoring.scorer import Origin
from dockline.text.values import same

_POLICY_KEYS = (("version", "name", "tools"), ("version", "extend"), ("policy_id",), ("allowed_tools",))


def _is_as_strict(policy: Policy, source: Source, nearest: Path, tree: Tree) -> bool:
    """Compares a new policy with the base's version of one that it extends, or else with the one most like it."""
    try:
        parents = (tree.base_path_of(parent.path) for parent in reversed(source.parents))
        other, _ = load_policy(next(filter(is_policy, parents), nearest), tree.read)
        return not any(policy_loosenings(FieldPair(other, policy, COMPARATORS)))
    except InputError:
        return False


class BaseAudit:
    """Collects the loosenings against one base, and the failures that each masks."""

    def __init__(self, tree: Tree, secrets: Secrets) -> None:
        self.base = Base(name=tree.name)
        self._tree, self._secrets = tree, secrets
        self._redact: Redact | None = None
        self._rescorers: list[Rescorer] = []
        self._found: dict[str, LocatedLoosening] = {}

    @property
    def has_changes(self) -> bool:
        return bool(self._rescorers or self._found)

    def compare_policy(self, policy: Policy, source: Source) -> None:
        """Compares only the policy with the base's, since that is the whole gate of `check`."""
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
            found = of_policy(old, (policy, source))
            self._use(Rescorer(old[0], policy, found, of_whole("passes what the base's does not")))

    def compare_suite(self, plan: Plan) -> None:
        news, self._redact = [Gate.of(each) for each in variant_plans(plan)], plan.policy.redact
        try:
            path = self._old_file(plan.source.path, is_suite, ("version", "policy", "cases"))
            olds = base_gates(self._tree, path, plan) if path else []
        except InputError as error:
            # A sign-off then vouches for the whole gate, so it is bound to all of it.
            whole = [[plain(g.plan.suite), plain(g.plan.policy), [plain(e.case) for e in g.plan.entries]] for g in news]
            self._add(in_suite(news[0], (), self._tree.why_not_compared(error), after=digest(whole)))
            return
        pairs = []
        for old in olds:
            name = old.plan.variant
            # When a suite gets its first variants, the one that is most like it is compared with it.
            if candidates := [
                (old, new, find_loosenings(old, new)) for new in news if name in (None, new.plan.variant)
            ]:
                pairs.append(min(candidates, key=lambda pair: len(pair[2])))
            elif name is not None:
                self._add(in_suite(news[0], ("variants", name), "was removed", plain(old.plan.suite.variants[name])))
        pairs = pairs or [(old, new, find_loosenings(old, new)) for old in olds[:1] for new in news]
        for pair in pairs:
            self._use(SuiteRescorer(*pair))
            self._redact = pairs[0][1].plan.policy.redact

    def _old_file(self, path: Path, is_of_kind: Callable[[Path], bool], *keys: Sequence[str]) -> Path | None:
        old = self._tree.earlier_version(path, is_of_kind, keys)
        self.base.first_adoption = old is None
        self.base.suite = old.relative_to(self._tree.root).as_posix() if old else None
        return old

    def _use(self, rescorer: Rescorer) -> None:
        self._rescorers.append(rescorer)
        for loosening in rescorer.loosenings:
            self._add(loosening)

    def _add(self, loosening: LocatedLoosening) -> LocatedLoosening:
        """The same loosening in several variants is one result. Different ones with one id are numbered."""
        name = masked_id = hidden(self._redact, self._secrets.mask_text(loosening.id), loosening.change.before)
        number = 1
        while self._found.setdefault(name, loosening).change != loosening.change:
            number += 1
            name = f"{masked_id}#{number}"
        return self._found[name]

    def masked_in(self, result: Result, traces: Sequence[Trace]) -> list[Masked]:
        """What the base's gate would have stopped. It changes nothing, so a worker process may call it."""
        return [masked for each in self._rescorers for trace in traces for masked in each.masked_in(result, trace)]

    def record(self, result_id: str, masked: Iterable[Masked]) -> None:
        for loosening, failure in masked:
            lines = self._secrets.mask(failure.findings)
            self._add(loosening).hides.setdefault(
                result_id, failure.model_copy(update={"id": result_id, "findings": lines})
            )

    def run_changed_cases(self, options: RunOptions) -> None:
        for rescorer in (each for each in self._rescorers if isinstance(each, SuiteRescorer)):
            for masked in rescorer.run_changed_cases(options, self._secrets):
                self.record(masked[1].id, [masked])

    def results(self) -> list[Result]:
        return [self._result(name, self._found[name]) for name in sorted(self._found)]

    def _result(self, name: str, found: LocatedLoosening) -> Result:
        sides = self._secrets.mask([found.change.before, found.change.after])
        before, after, message = hidden(self._redact, [*sides, self._secrets.mask_text(found.message)])
        finding = Finding(rule=LOOSENING, level="review", message=message, file=found.file, line=found.line)
        finding.kind, finding.facts = LOOSENING, {"id": name}
        finding.set_fingerprint()
        hides = [found.hides[each] for each in sorted(found.hides)]
        return Result(
            id=name,
            verdict="review",
            score=100.0,
            findings=[finding],
            file=found.file,
            line=found.line,
            loosening=Loosening(before=before, after=after, hides=hides, note=found.note),
            review=Review(digest=digest(sides)),
        )
