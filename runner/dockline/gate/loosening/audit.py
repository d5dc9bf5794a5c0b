"""The working tree's gate against the base's, as results that wait for a sign-off."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from dockline.formats.base import digest
from dockline.formats.errors import InputError
from dockline.formats.report import Report, Result
from dockline.formats.review import Base
from dockline.formats.trace import Trace
from dockline.gate.loosening.diff import LocatedLoosening, find_loosenings, in_suite
from dockline.gate.loosening.gates import Gate, base_gates, is_suite, predecessor
from dockline.gate.loosening.rescoring import Rescorer
from dockline.gate.loosening.tree import Tree, open_tree
from dockline.gate.loosening.verdicts import as_results
from dockline.gate.loosening.walk import plain
from dockline.privacy.secrets import Secrets
from dockline.run.case_runner import RunOptions
from dockline.run.plan import Plan
from dockline.run.variants import variant_plans


@dataclass
class Audit:
    base: Base
    pairs: list[tuple[Gate, Gate, list[LocatedLoosening]]] = field(default_factory=list)
    others: list[LocatedLoosening] = field(default_factory=list)

    def results(self, report: Report, traces: Sequence[Trace], options: RunOptions, secrets: Secrets) -> list[Result]:
        by_id = {trace.id: trace for trace in traces}
        for old, new, own in self.pairs:
            rescorer = Rescorer(old, new, own, secrets)
            rescorer.rescore([result for result in report.results if result.variant == new.plan.variant], by_id)
            rescorer.run_missing(options)
        redacting = self.pairs[0][1].plan.policy.redact if self.pairs else None
        return as_results([*self.others, *(slack for _, _, own in self.pairs for slack in own)], secrets, redacting)


@contextmanager
def auditing(base: str, plan: Plan) -> Iterator[Audit]:
    """Raises InputError if the base cannot be read, before any case has run."""
    with open_tree(base, plan.source.path.parent) as tree:
        yield _audit(tree, plan)


def _audit(tree: Tree, plan: Plan) -> Audit:
    news = [Gate.of(each) for each in variant_plans(plan)]
    suite: Path | None = tree.base_path_of(plan.source.path)
    if not (suite and suite.is_file()):
        others = [path for path in tree.possible_suites() if is_suite(path)]
        if not others:
            return Audit(Base(name=tree.name, first_adoption=True))
        if (suite := predecessor(tree, plan.source.path, others)) is None:
            names = ", ".join(path.relative_to(tree.root).as_posix() for path in others[:5])
            return Audit(Base(name=tree.name), others=[_uncompared(news, f"is new, and the base has others: {names}")])
    audit = Audit(Base(name=tree.name, suite=suite.relative_to(tree.root).as_posix()))
    try:
        olds = base_gates(tree, suite, plan)
    except InputError as error:
        if str(error).startswith("--base"):
            raise
        audit.others.append(_uncompared(news, tree.failure_to_load(error)))
        return audit
    by_variant = {gate.plan.variant: gate for gate in news}
    for old in olds:
        name = old.plan.variant
        # A suite's first variants replace it, so the one that is nearest to it carries it on.
        rivals = news if name is None else [by_variant[name]] if name in by_variant else []
        if rivals:
            audit.pairs.append(
                min(((old, new, find_loosenings(old, new)) for new in rivals), key=lambda pair: len(pair[2]))
            )
        elif name is not None:
            audit.others.append(
                in_suite(news[0], ("variants", name), "was removed", plain(old.plan.suite.variants[name]))
            )
    audit.pairs = audit.pairs or [(olds[0], new, find_loosenings(olds[0], new)) for new in news]
    return audit


def _uncompared(news: list[Gate], what: str) -> LocatedLoosening:
    """A sign-off then vouches for the whole gate, so it is bound to all of it."""
    whole = [[plain(g.plan.suite), plain(g.plan.policy), [plain(e.case) for e in g.plan.entries]] for g in news]
    return in_suite(news[0], (), what, after=digest(whole))
