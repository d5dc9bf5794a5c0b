"""For `check`, whose whole gate is a policy: the working tree's against the base's."""

from collections.abc import Sequence
from pathlib import Path

from dockline.formats.base import digest
from dockline.formats.errors import InputError
from dockline.formats.finding import Finding
from dockline.formats.loaders.policies import load_policy
from dockline.formats.report import Result
from dockline.formats.review import Base, MaskedFailure
from dockline.formats.trace import Trace
from dockline.gate.loosening.blame import as_hidden, is_at_clause, lost_findings, may_have_a_part, redacted
from dockline.gate.loosening.diff import RULES, LocatedLoosening, slack
from dockline.gate.loosening.policy_rules import policy_loosenings
from dockline.gate.loosening.tree import open_tree
from dockline.gate.loosening.verdicts import as_results
from dockline.gate.loosening.walk import FieldChange, FieldPair, plain
from dockline.privacy.secrets import Secrets
from dockline.scoring.scorer import Origin, Scorer
from dockline.text.values import same

# What one trace owes to each loosening, by its position. It passes between processes.
Debts = Sequence[tuple[int, MaskedFailure]]


class PolicyAudit:
    def __init__(self, base: str, path: Path) -> None:
        """Raises InputError if the base cannot be read."""
        self._policy, source = load_policy(path)
        self._origin = Origin(source.file, source.line_of)
        self._scorer: Scorer | None = None
        self._slacks: list[LocatedLoosening] = []
        # A change that is a loosening only because of what it lets through.
        self._unforeseen = self._of_whole("passes what the base's does not")
        with open_tree(base, path.parent) as tree:
            twin = tree.base_path_of(path)
            if not twin.is_file():
                self.base = Base(name=tree.name, first_adoption=True)
                return
            self.base = Base(name=tree.name, suite=twin.relative_to(tree.root).as_posix())
            try:
                old = load_policy(twin)[0]
            except InputError as error:
                self._slacks = [self._of_whole(tree.failure_to_load(error), digest(plain(self._policy)))]
                return
        if not same(plain(old), plain(self._policy)):
            self._scorer = Scorer(old)
            loosened = policy_loosenings(FieldPair(old, self._policy, RULES))
            self._slacks = [slack("policy", each, self._origin) for each in loosened]

    def _of_whole(self, what: str, after: str | None = None) -> LocatedLoosening:
        return slack("policy", FieldChange((), (), (), what, None, after), self._origin)

    @property
    def has_changed(self) -> bool:
        return self._scorer is not None or bool(self._slacks)

    def debts(self, now: Result, trace: Trace) -> Debts:
        """Both must not be redacted yet."""
        if self._scorer is None or (then := self._scorer.score(trace)).verdict == "pass":
            return ()
        blamed: dict[int, list[Finding]] = {}
        others = [n for n, each in enumerate(self._slacks) if may_have_a_part(each)]
        for finding in lost_findings(then, now):
            at_clause = [n for n, each in enumerate(self._slacks) if is_at_clause(each, finding)]
            for position in at_clause or others or [len(self._slacks)]:
                blamed.setdefault(position, []).append(finding)
        return [
            (position, redacted(as_hidden("", then.verdict, findings), self._policy.redact, trace))
            for position, findings in blamed.items()
        ]

    def charge(self, name: str, debts: Debts) -> None:
        """`name` is the trace's final id."""
        slacks = [*self._slacks, self._unforeseen]
        for position, found in debts:
            slacks[position].hides[name] = found.model_copy(update={"id": name})

    def results(self) -> list[Result]:
        slacks = [*self._slacks, self._unforeseen] if self._unforeseen.hides else self._slacks
        return as_results(slacks, Secrets.of_environment(), self._policy.redact)
