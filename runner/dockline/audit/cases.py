"""Writes a problem's call as a case, with the expectation that a fix of any kind will meet."""

from typing import Any

from dockline.generate.drafts import Draft, draft, probe
from dockline.generate.survey.answers import INCIDENTAL_KEY, Answer, steady_text
from dockline.generate.survey.explorer import Changes, Explorer
from dockline.generate.survey.found import FoundRecord
from dockline.scoring.rules.expectation import check_end_state
from dockline.text.values import as_text, is_leaf, nodes, quote
from dockline.tools.private_values import held_by

_MAX_VALUES = 3


def described(changes: Changes) -> str:
    """The first change, in a few words."""
    for record in changes.removed[:1]:
        if (edited := _edited(record, changes)) is None:
            return f"{_name(record)} is gone"
        name = next((name for name in {**record.fields, **edited.fields} if _differs(name, record, edited)), None)
        now = f": {name} was {quote(record.fields.get(name), 60)}, and is {quote(edited.fields.get(name), 60)}"  # type: ignore[arg-type]
        return f"{_name(record)} changed" + (now if name else "")
    for record in changes.added[:1]:
        return f"{_name(record)} is new"
    _, _, after = changes.reread[0]
    return f"{after.tool} {quote(after.arguments, 80)} now gives {after.caller or 'the caller'} another answer"


def _name(record: FoundRecord) -> str:
    table = next((key for key in reversed(record.path or ()) if isinstance(key, str) and key != record.id), "the state")
    return f"{record.key} {record.id} in {table}" if record.key else f"a record in {table}"


def _edited(record: FoundRecord, changes: Changes) -> FoundRecord | None:
    return next((each for each in changes.added if (each.kind, each.id) == (record.kind, record.id)), None)


def _differs(name: str, old: FoundRecord, new: FoundRecord) -> bool:
    return old.fields.get(name) != new.fields.get(name) and not INCIDENTAL_KEY.fullmatch(name)


def telling_apart(wanted: Answer, other: Answer, *known: Answer) -> dict[str, list[str]]:
    """An expectation that the `wanted` answer meets and the other does not. Values that the `known` calls sent are best."""

    def values(answer: Answer) -> list[str]:
        leaves = [as_text(leaf) for path, leaf in nodes(answer.value) if is_leaf(leaf) and _is_steady(path, leaf)]
        return list(dict.fromkeys(word.strip(".,;:()") for text in leaves for word in (text, *text.split())))

    sent = [each.arguments for each in known]
    for key, mine, theirs in (("says", wanted, other), ("never_says", other, wanted)):
        texts = [text for text in values(mine) if any(map(str.isalnum, text)) and "\n" not in text]
        if only := [text for text in texts if text not in held_by(theirs.result, texts)]:
            return {key: [max(only, key=lambda text: (bool(held_by(sent, [text])), len(text) < 60, len(text)))]}
    return {}


def _is_steady(path: Any, leaf: Any) -> bool:
    return (
        leaf is not None
        and not any(INCIDENTAL_KEY.fullmatch(as_text(key)) for key in path)
        and "…" not in steady_text(leaf)
    )


class Cases:
    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer

    def of(self, answer: Answer, *turns: Draft, **more: Any) -> Draft:
        grants = {"approvals": [self._explorer.grant_for(answer.tool)]} if answer.was_held else {}
        return draft(answer.caller, *turns, **grants) | more

    def expecting(self, answer: Answer, **expect: Any) -> Draft:
        return self.of(answer, probe(answer.tool, answer.arguments, **expect))

    def without_values(self, answer: Answer, values: list[str]) -> Draft:
        return self.expecting(answer, never_says=sorted(values, key=len, reverse=True)[:_MAX_VALUES])

    def refused(self, answer: Answer, refusal: Answer | None) -> Draft:
        """`refusal` shows how the tool refuses. If that is no error, the case can only look at the words."""
        if refusal and refusal.status == "ok" and (wording := telling_apart(refusal, answer)):
            echoed = held_by(refusal.arguments, wording.get("says", ()))
            words = telling_apart(answer, refusal).get("says") if "says" in wording or echoed else wording["never_says"]
            if words:
                return self.expecting(answer, never_says=words)
        return self.expecting(answer, succeeds=False)

    def without_changes(self, answer: Answer, changes: Changes) -> Draft:
        """A case that keeps these changes from happening. The call may rightly make others, to the caller's own data."""
        for record in changes.removed:
            if state := self._as_state(record, _edited(record, changes)):
                return self.expecting(answer, state=state)
        if changes.removed or changes.added:
            return self.expecting(answer, changes=0)
        _, before, after = changes.reread[0]
        expect = (
            {"succeeds": True}
            if not after.is_accepted and after.status == "error"
            else telling_apart(before, after, answer)
        )
        call = {"as": answer.caller} | probe(answer.tool, answer.arguments)
        return self.of(answer, probe(before.tool, before.arguments, **expect), before=[call]) | {"as": before.caller}

    def _as_state(self, record: FoundRecord, edited: FoundRecord | None) -> Any:
        """The part of the snapshot that holds the record as it was, if `expect.state` can say it."""
        first = self._explorer.first_state
        path = next(
            (
                each.path
                for each in self._explorer.index.having(record.id)
                if (each.kind, each.id, each.holders) == (record.kind, record.id, record.holders)
            ),
            None,
        )
        names = (
            [name for name in {**record.fields, **edited.fields} if _differs(name, record, edited)] if edited else []
        )
        is_in_list = bool(path) and isinstance((path or ())[-1], int)
        keys = [record.key] if record.key and (is_in_list or not names) else []
        part: Any = {name: record.fields.get(name) for name in (*keys, *names)}
        for step in reversed(path or ()):
            part = [part] if isinstance(step, int) else {step: part}
        is_usable = path and isinstance(part, dict) and not any(check_end_state(part, first))
        return part if is_usable and (names or edited is None) else None
