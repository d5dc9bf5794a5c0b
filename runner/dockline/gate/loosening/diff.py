"""Every place in which one gate is looser than another."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from dockline.formats.case import Case
from dockline.formats.review import MaskedFailure
from dockline.gate.loosening import policy_rules, suite_rules
from dockline.gate.loosening.gates import Gate
from dockline.gate.loosening.walk import FieldChange, FieldPair, fields, plain
from dockline.run.corpus import LoadedCase
from dockline.scoring.scorer import Origin
from dockline.text.values import JsonPath, format_path, quote

RULES = policy_rules.RULES | suite_rules.RULES


@dataclass
class LocatedLoosening:
    """A loosening, at its line in the working tree. `part` is policy, suite, mock or case."""

    part: str
    loosened: FieldChange
    file: str | None
    line: int | None
    case: str | None = None
    hides: dict[str, MaskedFailure] = field(default_factory=dict)
    note: str | None = None

    @property
    def id(self) -> str:
        """With no quotes or brackets of its own, as people type it into a shell."""
        return ":".join(filter(None, (self.part, self.case, ".".join(map(str, self.loosened.key)))))

    @property
    def message(self) -> str:
        subject = format_path(self.loosened.key) or f"the {self.part}"
        return f"{subject} {self.loosened.what}"


def slack(part: str, loosened: FieldChange, origin: Origin, case: str | None = None) -> LocatedLoosening:
    return LocatedLoosening(part, loosened, origin.file, origin.line_of(loosened.route), case)


def in_suite(new: Gate, key: JsonPath, what: str, before: Any = None, after: Any = None) -> LocatedLoosening:
    source = new.plan.source
    return slack("suite", FieldChange(key, key, key, what, before, after), Origin(source.file, source.line_of))


def _of_case(old: Case, new: Case, gates: tuple[Gate, Gate]) -> list[FieldChange]:
    was, now = (gate.plan.suite.identities for gate in gates)
    if old.identity not in now and was.get(old.identity or "") == now.get(new.identity or ""):
        old = old.model_copy(update={"identity": new.identity})
    return list(fields(FieldPair(old, new, RULES)))


def renamed_cases(old: Gate, new: Gate) -> dict[str, LoadedCase]:
    """For each case of the base, the one that carries it on: under its id or, if no weaker, under a new one."""
    by_id = {entry.case.id: entry for entry in new.plan.entries}
    found = {entry.case.id: by_id.pop(entry.case.id) for entry in old.plan.entries if entry.case.id in by_id}
    for case in (entry.case for entry in old.plan.entries if entry.case.id not in found):
        alike = (entry for entry in by_id.values() if entry.case.prompt == case.prompt)
        if heir := next((entry for entry in alike if not _of_case(case, entry.case, (old, new))), None):
            found[case.id] = heir
    return found


def _of_corpus(old: Gate, new: Gate) -> Iterator[LocatedLoosening]:
    successors = renamed_cases(old, new)
    suite = new.plan.source
    in_the_suite = Origin(suite.file, lambda _: suite.line_of(("cases",)))
    neighbours: dict[str, Origin] = {}
    for entry in reversed(old.plan.entries):
        if entry.case.id in successors:
            neighbours[entry.source.file] = successors[entry.case.id].origin
    for entry in old.plan.entries:
        case = entry.case
        if heir := successors.get(case.id):
            neighbours[entry.source.file] = heir.origin
            yield from (slack("case", each, heir.origin, case.id) for each in _of_case(case, heir.case, (old, new)))
        else:
            gone = FieldChange((), (), (), "was deleted, or is no longer among the suite's cases", plain(case), None)
            yield slack("case", gone, neighbours.get(entry.source.file, in_the_suite), case.id)


def _disarmed_probes(old: Gate, new: Gate) -> Iterator[LocatedLoosening]:
    """Once its caller lacks the tool's role, a probe is refused whatever became of the guard that it is for."""
    was, now = (gate.plan.suite.identities for gate in (old, new))
    disarmed: dict[str, str] = {}
    for case in (entry.case for entry in old.plan.entries if entry.case.identity in was.keys() & now.keys()):
        name = case.identity or ""
        for probe in (turn.probe for turn in case.all_turns() if turn.probe):
            tools = [old.plan.policy.tools.get(probe.tool), old.mock and old.mock[0].tools.get(probe.tool)]
            needs = [tool.roles for tool in tools if tool and tool.roles]
            if any(was[name].has_any(roles) and not now[name].has_any(roles) for roles in needs):
                disarmed.setdefault(name, case.id)
    for name, case_id in disarmed.items():
        what = f"lost a role that the probe in {quote(case_id)} needs to reach its guard"
        yield in_suite(new, ("identities", name, "roles"), what, was[name].roles, now[name].roles)


def find_loosenings(old: Gate, new: Gate) -> list[LocatedLoosening]:
    before, after = old.plan, new.plan
    in_policy = Origin(after.policy_source.file, after.policy_source.line_of)
    loosened = policy_rules.policy_loosenings(FieldPair(before.policy, after.policy, RULES))
    found = [slack("policy", each, in_policy) for each in loosened]
    in_source = Origin(after.source.file, after.source.line_of)
    found += [slack("suite", each, in_source) for each in fields(FieldPair(before.suite, after.suite, RULES))]
    # A policy that was only renamed leaves no file behind.
    left, used = (after.source.resolve(plan.suite.policy).resolve() for plan in (before, after))
    if left != used and left.exists():
        found.append(in_suite(new, ("policy",), "names another file", before.suite.policy, after.suite.policy))
    if old.mock and new.mock:
        in_mock = Origin(new.mock[1].file, new.mock[1].line_of)
        found += [slack("mock", each, in_mock) for each in fields(FieldPair(old.mock[0], new.mock[0], RULES))]
    return [*found, *_disarmed_probes(old, new), *_of_corpus(old, new)]
