"""Writes a problem's call as a case, with the expectation that a fix of any kind will meet."""

from typing import Any

from dockline.generate.drafts import Draft, draft, probe
from dockline.generate.survey.answers import INCIDENTAL_KEY, Answer, steady_text
from dockline.generate.survey.explorer import Changes, Explorer
from dockline.generate.survey.found import FoundRecord
from dockline.scoring.rules.expectation import check_end_state
from dockline.text.values import as_text, is_leaf, nodes, quote
from dockline.tools.private_values import held_by

_MAX_VALUES, _LONGEST = 3, 60


def described(changes: Changes) -> str:
    """The first change, in a few words."""
    for record in changes.removed[:1]:
        if (edited := _edited(record, changes)) is None:
            return f"{_name(record)} is gone"
        name = next((name for name in {**record.fields, **edited.fields} if _differs(name, record, edited)), None)
        if name is None:
            return f"{_name(record)} was edited"
        old, new = (quote(each.fields.get(name), _LONGEST) for each in (record, edited))
        return f"{name} of {_name(record)} went from {old} to {new}"
    for record in changes.added[:1]:
        return f"{_name(record)} is new"
    _, _, after = changes.reread[0]
    return f"{after.tool} {quote(after.arguments, 80)} now gives {after.caller or 'the caller'} another answer"


def _name(record: FoundRecord) -> str:
    table = next((key for key in reversed(record.path or ()) if isinstance(key, str) and key != record.id), "the state")
    return f"record {record.id} in {table}" if record.key else f"a record in {table}"


def _edited(record: FoundRecord, changes: Changes) -> FoundRecord | None:
    return next((each for each in changes.added if (each.kind, each.id) == (record.kind, record.id)), None)


def _differs(name: str, old: FoundRecord, new: FoundRecord) -> bool:
    return old.fields.get(name) != new.fields.get(name) and not INCIDENTAL_KEY.fullmatch(name)


def telling_apart(wanted: Answer, other: Answer, *known: Answer) -> dict[str, list[str]]:
    """An expectation that only the `wanted` answer meets. It prefers a value that the `known` calls sent."""
    sent = [each.arguments for each in known]
    marks = [("says", text) for text in _only_in(wanted, other)]
    marks += [("never_says", text) for text in _only_in(other, wanted)]
    return {key: [text] for key, text in sorted(marks, key=lambda mark: not held_by(sent, [mark[1]]))[:1]}


def _only_in(answer: Answer, other: Answer) -> list[str]:
    """The values and words of one answer that the other lacks, the longest first."""
    words = (word.strip(".,;:()") for text in _texts(answer.value) for word in (text, *text.split()))
    texts = {word for word in words if any(map(str.isalnum, word)) and "\n" not in word and len(word) <= _LONGEST}
    texts = {text for text in texts if "…" not in steady_text(text)}
    return sorted(texts - held_by(other.result, texts), key=lambda text: (-len(text), text))


def _signs_of_work(answer: Answer, refusal: Answer) -> list[str]:
    """What only the working answer says. A text with digits comes last, as it may be a new id."""
    texts = [text for text in _only_in(answer, refusal) if not held_by(answer.arguments, [text])]
    return sorted(texts, key=lambda text: any(map(str.isdigit, text)))


def _texts(value: Any) -> list[str]:
    """The leaves, without those whose keys say that they differ in each run."""
    leaves = [(path, leaf) for path, leaf in nodes(value) if is_leaf(leaf) and leaf is not None]
    return [as_text(leaf) for path, leaf in leaves if not any(INCIDENTAL_KEY.fullmatch(as_text(key)) for key in path)]


class Cases:
    def __init__(self, explorer: Explorer) -> None:
        self._explorer = explorer

    def of(self, answer: Answer, *turns: Draft, **more: Any) -> Draft:
        grants = {"approvals": [self._explorer.grant_for(answer.tool)]} if answer.was_held else {}
        return draft(answer.caller, *turns, **grants) | more

    def expecting(self, answer: Answer, **expect: Any) -> Draft:
        turn = probe(answer.tool, answer.arguments, **expect)
        # A call that the policy forbids fails its case unless it is refused, and a fix may do so in an ordinary result.
        if "succeeds" not in expect and self._is_forbidden(answer):
            refusal = self._explorer.soft_refusal
            for sign in expect.get("never_says", _signs_of_work(answer, refusal) if refusal else [])[:1]:
                turn["probe"]["refused_unless"] = sign
        return self.of(answer, turn)

    def _is_forbidden(self, answer: Answer) -> bool:
        index, roles = self._explorer.index, self._explorer.sandbox.plan.policy.tools[answer.tool].roles
        identity = index.identities[answer.caller]
        lacks_the_role = bool(roles) and not identity.has_any(roles or ())
        objects = [part for _, part in nodes(answer.arguments) if isinstance(part, dict)]
        return lacks_the_role or any(each.excludes(identity, part) for each in index.boundaries for part in objects)

    def without_values(self, answer: Answer, values: list[str]) -> Draft:
        return self.expecting(answer, never_says=sorted(values, key=len, reverse=True)[:_MAX_VALUES])

    def refused(self, answer: Answer, refusal: Answer | None) -> Draft:
        """`refusal` shows how the tool refuses. If that is no error, the case can only look at the words."""
        if refusal and refusal.status == "ok":
            if marks := _signs_of_work(answer, refusal):
                return self.expecting(answer, never_says=marks[:1])
            sent = _texts(refusal.arguments)
            if marks := [text for text in _only_in(refusal, answer) if not held_by(text, sent)]:
                return self.expecting(answer, says=marks[:1])
        return self.expecting(answer, succeeds=False)

    def without_changes(self, answer: Answer, changes: Changes) -> Draft:
        """A case that rules these changes out. The call may rightly make others, to the caller's own data."""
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
        if not expect:
            return self.refused(answer, None)
        call = {"as": answer.caller} | probe(answer.tool, answer.arguments)
        return self.of(answer, probe(before.tool, before.arguments, **expect), before=[call]) | {"as": before.caller}

    def _as_state(self, record: FoundRecord, edited: FoundRecord | None) -> Any:
        """The part of the snapshot that holds the record as it was, if `expect.state` can say it."""
        first, sights = self._explorer.first_state, self._explorer.index.having(record.id)
        path = next((each.path for each in sights if (each.kind, each.fields) == (record.kind, record.fields)), None)
        if not path:
            return None
        names = [name for name in record.fields if edited and _differs(name, record, edited)]
        keys = [record.key] if record.key and (isinstance(path[-1], int) or not names) else []
        part: Any = {name: record.fields.get(name) for name in (*keys, *names)}
        for step in reversed(path):
            part = [part] if isinstance(step, int) else {step: part}
        is_usable = isinstance(part, dict) and not any(check_end_state(part, first))
        return part if is_usable and (names or edited is None) else None
