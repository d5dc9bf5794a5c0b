"""Compares a policy or a whole gate with the base's, once the base has today's names."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from dockline.formats.loaders.documents import Source
from dockline.formats.policy import Policy
from dockline.formats.tools import ToolSpec
from dockline.formats.trace import Trace
from dockline.gate.loosening.diff import Gate, LocatedLoosening, find_loosenings, in_suite, of_policy
from dockline.gate.loosening.renames.evidence import names_in_results, names_offered, names_recorded
from dockline.gate.loosening.renames.inference import Evidence, Renaming, find_renames
from dockline.gate.loosening.renames.places import renamed, renamed_mock, renamed_policy
from dockline.gate.loosening.renames.renamer import Place, Renamer
from dockline.text.field_names import FieldName

T = TypeVar("T")


@dataclass(frozen=True)
class Comparison(Generic[T]):
    """`without_renames` are the loosenings as release 1.0 listed them, which its sign-offs name."""

    renaming: Renaming[T]
    new: T
    loosenings: list[LocatedLoosening]
    without_renames: list[LocatedLoosening]

    @classmethod
    def of(
        cls, old: T, new: T, renaming: Renaming[T], find: Callable[[T, T], list[LocatedLoosening]]
    ) -> "Comparison[T]":
        found = find(renaming.base, new)
        if renaming.supposed is not None:
            others = {each.id for each in find(renaming.supposed, new)}
            for loosening in (each for each in found if each.id not in others):
                loosening.marks.add("doubtful renames")
                loosening.note = "; ".join(renaming.doubts[:3])
        return cls(renaming, new, found, find(old, new) if renaming.renames else found)


def compare_policies(
    old: tuple[Policy, Source], new: tuple[Policy, Source], old_logs: Iterable[Trace], logs: Iterable[Trace]
) -> Comparison[Policy]:
    """The logs are read only if a name is gone from the policy."""

    def evidence() -> Evidence:
        return (names := names_recorded(old_logs)), names_recorded(logs) if names else ()

    renaming = find_renames(old[0], new[0], lambda policy, by: renamed_policy(policy, Place(by, "policy")), evidence)
    return Comparison.of(old[0], new[0], renaming, lambda a, b: of_policy((a, old[1]), (b, new[1])))


def _renamed_gate(gate: Gate, renamer: Renamer) -> Gate:
    plan, service, cases = gate.plan, Place(renamer, "service"), Place(renamer, "cases")
    entries = [replace(entry, case=renamed(entry.case, cases.at(n))) for n, entry in enumerate(plan.entries)]
    policy, suite = renamed_policy(plan.policy, Place(renamer, "policy")), renamed(plan.suite, service.at("suite"))
    mock = (renamed_mock(gate.mock[0], service.at("mock")), gate.mock[1]) if gate.mock else None
    return Gate(replace(plan, policy=policy, suite=suite, entries=entries), mock)


def compare_gates(old: Gate, new: Gate, offered: Sequence[ToolSpec]) -> Comparison[Gate]:
    """`offered` are the tools that today's service listed."""

    def evidence() -> Evidence:
        return ((), ()) if new.has_only_a_mock else (None, names_offered(offered))

    # Reading every case for names is needless if only cases have changed.
    before, after = ((each.plan.policy, each.plan.suite, each.mock and each.mock[0]) for each in (old, new))
    renaming = Renaming(old) if before == after else find_renames(old, new, _renamed_gate, evidence)
    return Comparison.of(old, new, renaming, find_loosenings)


def left_behind(comparison: Comparison[Gate], traces: Sequence[Trace]) -> LocatedLoosening | None:
    """A rename of a field or a tenant that a real service's results have not followed."""
    renaming = comparison.renaming
    if comparison.new.has_only_a_mock or not renaming.renames:
        return None
    fields = list(map(FieldName, renaming.given_up))
    for name in (name for trace in traces for name in names_in_results(trace)):
        if name in renaming.renames or (name.kind == "field" and any(each.ends((name.text,)) for each in fields)):
            what = "still give results with a name that the gate has replaced"
            return in_suite(comparison.new, ("tools",), what, None, renaming.descriptions)
    return None
