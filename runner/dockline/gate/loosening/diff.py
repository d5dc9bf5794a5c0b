"""Loads a gate from the working tree and from the base, and lists each place in which it became looser."""

import os
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dockline.agents.context import AgentContext
from dockline.formats.case import Case
from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import Source, load, read_source
from dockline.formats.loaders.policies import load_policy
from dockline.formats.policy import Policy
from dockline.formats.review import MaskedFailure
from dockline.formats.suite import Suite
from dockline.gate.loosening import policy_fields, suite_fields
from dockline.gate.loosening.edits import marks_of
from dockline.gate.loosening.repeats import repeat_loosenings
from dockline.gate.loosening.tree import Tree
from dockline.gate.loosening.walk import FieldChange, FieldPair, fields, plain
from dockline.privacy.secrets import Secrets
from dockline.run.corpus import LoadedCase
from dockline.run.plan import Plan, load_plan
from dockline.run.variants import variant_plans
from dockline.scoring.scorer import Origin
from dockline.text.values import JsonPath, format_path, quote
from dockline.tools.mock.file_checks import load_service_file
from dockline.tools.mock.format import ServiceFile

COMPARATORS = policy_fields.COMPARATORS | suite_fields.COMPARATORS


@dataclass(frozen=True)
class Gate:
    """All that decides a verdict for a suite, or for one of its variants."""

    plan: Plan
    mock: tuple[ServiceFile, Source] | None

    @classmethod
    def of(cls, plan: Plan) -> "Gate":
        mock = plan.suite.tools.mock
        return cls(plan, load_service_file(plan.source.resolve(mock)) if mock else None)

    @property
    def has_only_a_mock(self) -> bool:
        return self.mock is not None and not self.plan.suite.tools.in_agent

    def tools_missing_from(self, other: "Gate") -> set[str]:
        """Those that the other gate's policy or mock lacks."""
        of_mock = self.mock[0].tools.keys() - other.mock[0].tools if self.mock and other.mock else set()
        return (self.plan.policy.tools.keys() - other.plan.policy.tools) | of_mock

    @property
    def context(self) -> AgentContext:
        return AgentContext(self.plan.source, Secrets())


def is_suite(path: Path) -> bool:
    with suppress(InputError):
        data = read_source(path, 1).data
        return isinstance(data, dict) and data.keys() >= {"version", "policy", "cases"}
    return False


def base_gates(tree: Tree, suite_path: Path, candidate: Plan) -> list[Gate]:
    """`--policy` and `--cases` stand for the base's files of those names, if it has them. Raises InputError."""
    suite, source = load(suite_path, Suite)
    for path in (suite.policy, *suite.cases, *(variant.policy for variant in suite.variants.values())):
        if path:
            tree.fetch(source.resolve(path))
    inputs = candidate.inputs
    cases = [old for path in inputs.paths if (old := tree.base_path_of(Path(path))).exists()]
    policy = tree.base_path_of(Path(inputs.policy)) if inputs.policy else None
    policy = policy if policy and policy.exists() else None
    names = [] if policy else [suite.policy, *(variant.policy for variant in suite.variants.values())]
    for file in (policy, *(source.resolve(name) for name in names if name)):
        if file and tree.holds(file) and file.exists():
            # This fetches the policies that it extends.
            load_policy(file, tree.read)
    plans = variant_plans(load_plan(suite_path, cases, policy))
    for plan in plans:
        for path in (plan.suite.tools.mock, plan.suite.agent.system if plan.suite.agent else None):
            if path:
                tree.fetch(source.resolve(path))
    return [Gate.of(plan) for plan in plans]


@dataclass
class LocatedLoosening:
    """A loosening, at its line in the working tree. `part` is policy, suite, mock or case.

    Loosenings that share one of their `marks` come from one edit.
    """

    part: str
    change: FieldChange
    file: str | None
    line: int | None
    case: str | None = None
    hides: dict[str, MaskedFailure] = field(default_factory=dict)
    note: str | None = None
    marks: set[Hashable] = field(default_factory=set)

    @property
    def id(self) -> str:
        """The id of its result. It has no quotes or brackets, as people type it into a shell."""
        return ":".join(filter(None, (self.part, self.case, ".".join(map(str, self.change.key)))))

    @property
    def message(self) -> str:
        subject = format_path(self.change.key) or f"the {self.part}"
        return f"{subject} {self.change.what}"


def located(part: str, change: FieldChange, origin: Origin, case: str | None = None) -> LocatedLoosening:
    return LocatedLoosening(part, change, origin.file_of(change.path), origin.line_of(change.path), case)


def _marked(found: Iterable[LocatedLoosening], old: Any, new: Any, removed_tools: set[str]) -> list[LocatedLoosening]:
    """`old` and `new` are the versions of the document that holds these loosenings."""
    found = list(found)
    documents = (plain(old), plain(new)) if found else (None, None)
    for each in found:
        each.marks |= marks_of(each.part, each.case, each.change, documents, removed_tools)
    return found


def of_policy(old: tuple[Policy, Source], new: tuple[Policy, Source]) -> list[LocatedLoosening]:
    """A dropped clause is reported in the file that it was dropped from, if the policy still extends that."""
    (old_policy, was), (policy, now) = old, new
    parents = {os.path.relpath(each.path, now.path.parent): each for each in now.parents}
    found = []
    for change in policy_fields.policy_loosenings(FieldPair(old_policy, policy, COMPARATORS)):
        holder = os.path.relpath(was.written_at(change.old_path)[0].path, was.path.parent)
        found.append(located("policy", change, Origin.of(parents.get(holder, now) if change.after is None else now)))
        if holder not in (*parents, was.path.name):
            found[-1].marks.add(("no longer extended", holder))
    return _marked(found, old_policy, policy, old_policy.tools.keys() - policy.tools)


def in_suite(new: Gate, key: JsonPath, what: str, before: Any = None, after: Any = None) -> LocatedLoosening:
    source = new.plan.source
    return located("suite", FieldChange(key, key, key, what, before, after), Origin.of(source))


def _of_case(old: Case, new: Case, gates: tuple[Gate, Gate]) -> list[FieldChange]:
    was, now = (gate.plan.suite.identities for gate in gates)
    if old.identity not in now and was.get(old.identity or "") == now.get(new.identity or ""):
        old = old.model_copy(update={"identity": new.identity})
    return list(fields(FieldPair(old, new, COMPARATORS)))


def current_cases(old: Gate, new: Gate) -> dict[str, LoadedCase]:
    """For each case of the base, today's case with its id or, failing that, a renamed one that is no weaker."""
    by_id = {entry.case.id: entry for entry in new.plan.entries}
    found = {entry.case.id: by_id.pop(entry.case.id) for entry in old.plan.entries if entry.case.id in by_id}
    for case in (entry.case for entry in old.plan.entries if entry.case.id not in found):
        alike = (entry for entry in by_id.values() if entry.case.prompt == case.prompt)
        if successor := next((entry for entry in alike if not _of_case(case, entry.case, (old, new))), None):
            found[case.id] = successor
    return found


def _of_corpus(old: Gate, new: Gate) -> Iterator[LocatedLoosening]:
    successors, removed = current_cases(old, new), old.tools_missing_from(new)
    suite = new.plan.source
    in_the_suite = Origin(suite.file, lambda _: suite.line_of(("cases",)))
    neighbours: dict[str, Origin] = {}
    for name, change in repeat_loosenings(old.plan, new.plan, successors):
        origin = successors[name].origin if name else Origin.of(suite)
        yield from _marked([located("case" if name else "suite", change, origin, name)], {}, {}, set())
    for entry in reversed(old.plan.entries):
        if entry.case.id in successors:
            neighbours[entry.source.file] = successors[entry.case.id].origin
    for entry in old.plan.entries:
        case = entry.case
        if successor := successors.get(case.id):
            neighbours[entry.source.file] = successor.origin
            found = (located("case", e, successor.origin, case.id) for e in _of_case(case, successor.case, (old, new)))
            yield from _marked(found, case, successor.case, removed)
        else:
            gone = FieldChange((), (), (), "was deleted, or is no longer among the suite's cases", plain(case), None)
            place = neighbours.get(entry.source.file, in_the_suite)
            yield from _marked([located("case", gone, place, case.id)], case, None, removed)


def _weakened_probes(old: Gate, new: Gate) -> Iterator[LocatedLoosening]:
    """Identities that lost a role which a probe needs. The probe is then refused before it reaches its guard."""
    was, now = (gate.plan.suite.identities for gate in (old, new))
    weakened: dict[str, str] = {}
    for case in (entry.case for entry in old.plan.entries if entry.case.identity in was.keys() & now.keys()):
        name = case.identity or ""
        for probe in (turn.probe for turn in case.all_turns() if turn.probe):
            tools = [old.plan.policy.tools.get(probe.tool), old.mock and old.mock[0].tools.get(probe.tool)]
            needs = [tool.roles for tool in tools if tool and tool.roles]
            if any(was[name].has_any(roles) and not now[name].has_any(roles) for roles in needs):
                weakened.setdefault(name, case.id)
    for name, case_id in weakened.items():
        what = f"lost a role that the probe in {quote(case_id)} needs to reach its guard"
        yield in_suite(new, ("identities", name, "roles"), what, was[name].roles, now[name].roles)


def find_loosenings(old: Gate, new: Gate) -> list[LocatedLoosening]:
    before, after, removed = old.plan, new.plan, old.tools_missing_from(new)
    in_policy = of_policy((before.policy, before.policy_source), (after.policy, after.policy_source))
    # A policy that was only renamed leaves no file behind, and one that is now extended still applies.
    left, used = (after.source.resolve(plan.suite.policy).resolve() for plan in (before, after))
    if left != used and left.exists() and left not in (each.resolve() for each in after.policy_source.paths):
        in_policy.append(in_suite(new, ("policy",), "names another file", before.suite.policy, after.suite.policy))
        for each in in_policy:
            each.marks.add("another policy")
    changes = fields(FieldPair(before.suite, after.suite, COMPARATORS))
    in_settings = [*(located("suite", each, Origin.of(after.source)) for each in changes), *_weakened_probes(old, new)]
    in_mock = []
    if old.mock and new.mock:
        changes, origin = fields(FieldPair(old.mock[0], new.mock[0], COMPARATORS)), Origin.of(new.mock[1])
        in_mock = _marked((located("mock", each, origin) for each in changes), old.mock[0], new.mock[0], removed)
        for each in in_mock if before.suite.tools.mock != after.suite.tools.mock else ():
            each.marks.add("another mock")
    return [*in_policy, *_marked(in_settings, before.suite, after.suite, set()), *in_mock, *_of_corpus(old, new)]
