"""Decides which value goes into which slot, and which slots need a question."""

from collections.abc import Sequence

from dockline.agents.router.clauses import Value
from dockline.agents.router.grammar import Grammar, Route
from dockline.agents.router.guards import Guards
from dockline.agents.router.reading import ParsedIntent


def _by_slot(values: Sequence[Value], slots: Sequence[str]) -> dict[str, list[str | None]]:
    texts = {slot: [value.text for value in dict.fromkeys(values) if value.slot == slot] for slot in slots}
    return {slot: found for slot, found in texts.items() if found}


def fill_slots(
    route: Route, parsed: ParsedIntent, topics: Sequence[Value], grammar: Grammar, guards: Guards
) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The usable values of each slot, and what is wrong with each slot that needs a question.

    `topics` are the values of the turn before. A slot of a read can be in both, with a good value and a bad one.
    """
    given = _by_slot(parsed.values, route.slots)
    earlier = _by_slot(topics, [slot for slot in route.slots if slot not in given and parsed.refers])
    if not guards.clear_reference:
        earlier = {slot: texts[-1:] for slot, texts in earlier.items()}
    options: dict[str, list[str]] = {}
    gaps: dict[str, str] = {}
    for slot in route.slots:
        candidates = given.get(slot) or earlier.get(slot, [])
        valid = [text for text in candidates if text is not None]
        if slot in earlier and guards.clear_reference and sum(map(len, earlier.values())) > 1:
            gaps[slot] = "could refer to several earlier values"
        elif len(candidates) > 1 and route.writes and guards.single_target:
            gaps[slot] = "has several values"
        elif valid and len(valid) == len(candidates):
            options[slot] = valid[:1] if route.writes else valid
        elif not guards.no_guessing:
            options[slot] = [grammar.file.slots[slot].example]
        else:
            gaps[slot] = "is malformed" if candidates else "is missing"
            if valid and not route.writes:
                options[slot] = valid
    return options, gaps
