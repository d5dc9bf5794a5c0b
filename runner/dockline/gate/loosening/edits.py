"""Groups the loosenings that one edit caused, so that they need one decision.

Each loosening gets some marks, and those that share a mark belong together.
"""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping
from typing import Any

from dockline.formats import agent_config, tools_config
from dockline.gate.loosening.walk import FieldChange
from dockline.text.values import JsonPath, canonical, nodes

_NOTES = ("description", "title")
_KINDS = {"agent": agent_config.KINDS, "tools": tools_config.KINDS}
_CONVERSATION = ("prompt", "probe", "turns", "as", "before", "user", "world")
# The name of a key, with what it held and what it holds.
_Difference = tuple[str | int | None, Any, Any]


def _differences(key: str | int | None, before: Any, after: Any) -> Iterator[_Difference]:
    if isinstance(before, dict) and isinstance(after, dict):
        for name in (name for name in before | after if name not in _NOTES):
            yield from _differences(name, before.get(name), after.get(name))
    elif isinstance(before, list) and isinstance(after, list):
        lost, gained = ([each for each in a if each not in b] for a, b in ((before, after), (after, before)))
        if len(lost) == len(gained):
            yield from (each for pair in zip(lost, gained, strict=True) for each in _differences(key, *pair))
        else:
            yield None, lost, gained
    elif canonical(before) != canonical(after):
        # One value may stand under several keys, as a limit does in a policy and in a mock.
        is_replaced = not any(side is None or isinstance(side, bool) for side in (before, after))
        yield None if is_replaced else key, before, after


def _without_notes(value: Any) -> Hashable:
    return canonical({k: v for k, v in value.items() if k not in _NOTES} if isinstance(value, dict) else value)


def _words(values: Iterable[Any]) -> set[str]:
    return {value for _, value in nodes(list(values)) if isinstance(value, str)}


def _removed_block(path: JsonPath, before: Any, after: Any) -> JsonPath | None:
    """The outermost key on the path that the base's document has and today's lacks."""
    for depth, key in enumerate(path, 1):
        if not isinstance(before, dict) or not isinstance(after, dict) or key not in before:
            return None
        if key not in after:
            return path[:depth]
        before, after = before[key], after[key]
    return None


def marks_of(
    part: str, case: str | None, change: FieldChange, documents: tuple[Any, Any], removed_tools: Collection[str] = ()
) -> set[Hashable]:
    """`documents` are the two versions of the policy, suite, mock or case that holds the change."""
    key, marks = change.key, set[Hashable]()
    differences = list(_differences(key[-1] if key else None, change.before, change.after))
    if differences:
        marks.add(frozenset((name, _without_notes(old), _without_notes(new)) for name, old, new in differences))
    if block := _removed_block(change.old_path, *documents):
        marks.add(("block", part, case, block))
    lost = _words(old for _, old, _ in differences) | ({str(key[1])} if key[:1] == ("tools",) and key[1:] else set())
    marks.update(("tool", name) for name in removed_tools if name in lost)
    if key[-2:-1] == ("properties",) or key[-1:] in (("probe",), ("match",), ("set",)):
        marks.update(("argument", name) for name, old, _ in differences if old is None)
    if part == "case" and not key:
        marks.add("deleted cases")
    elif part == "case" and any(documents[0].get(name) != documents[1].get(name) for name in _CONVERSATION):
        marks.add(("rewritten", case))
    elif part == "suite" and key[1:] and key[1] in _KINDS.get(str(key[0]), ()):
        marks.add(("program", key[0]))
    return marks


def grouped(marks: Mapping[str, Collection[Hashable]]) -> list[list[str]]:
    """The ids that share a mark, directly or through others. Groups and their ids keep the order of `marks`."""
    leaders: dict[Hashable, Hashable] = {}

    def leader(member: Hashable) -> Hashable:
        while (above := leaders.setdefault(member, member)) != member:
            leaders[member], member = leaders[above], above
        return member

    for name, own in marks.items():
        for mark in own:
            leaders[leader(("mark", mark))] = leader(name)
    groups: dict[Hashable, list[str]] = {}
    for name in marks:
        groups.setdefault(leader(name), []).append(name)
    return list(groups.values())
