"""Finds the record of a call, and others of its kind, in what the agent and the user wrote."""

import re
from collections import defaultdict
from typing import Any, NamedTuple

from dockline.scoring.consent.shown import shows
from dockline.scoring.trace_view import TraceView
from dockline.text.tokens import TOKEN_CHARACTERS, core, fold
from dockline.text.values import as_text, is_leaf

_TOKEN = rf"[{TOKEN_CHARACTERS}]+(?:[-._][{TOKEN_CHARACTERS}]+)*"
_MONEY = r"[$€£¥] ?[0-9][0-9.,]*|[0-9][0-9.,]* ?(?:[$€£¥%]|usd|eur|gbp|dollar)"
_LIST_NUMBER = r"(?m:^\W*[0-9]{1,2}[.)] )"
# A booking reference or the like, whose letters and digits come in any order.
_CODE = r"\b[A-Z0-9]{5,}\b"


def _tokens(folded: str) -> list[str]:
    return re.findall(_TOKEN, folded)


def _shape(token: str) -> str:
    """What ids of one kind share: "o-7" and "p-100" have one shape. Plain numbers must be equally long."""
    return "9" * len(token) if token.isdigit() else re.sub("[0-9]+", "9", re.sub(r"[^\W\d_]", "a", token))


class TraceIds:
    """The values in a trace's calls and results, by the fields that hold them."""

    def __init__(self, view: TraceView) -> None:
        # A failed call may hold a mistyped id, which is no other record.
        self._payloads = [call.arguments for call in view.calls if call.status != "error"]
        self._payloads += [output.result for output in view.outputs]
        self._by_field: dict[str, dict[str, set[str]]] = {}
        self._keys_of: dict[str, set[str]] = defaultdict(set)
        for path, value in (node for payload in self._payloads for node in payload.nodes):
            if path and isinstance(path[-1], str) and is_leaf(value):
                self._keys_of[core(as_text(value))].add(fold(path[-1]))

    def under(self, field: str) -> dict[str, set[str]]:
        """The values of a field, by their first token."""
        if field not in self._by_field:
            known = self._by_field[field] = defaultdict(set)
            for name in {core(as_text(value)) for each in self._payloads for _, value in each.values_under(field)}:
                for first in _tokens(name)[:1]:
                    known[first].add(name)
        return self._by_field[field]

    def is_of_another_kind(self, token: str, field: str, record: str) -> bool:
        """Whether the token stands only under keys that name something else, such as a flight's number."""
        keys = self._keys_of.get(token, set())
        may_name_record = (key == "id" or key[:4] == fold(field)[:4] or key in self._keys_of[record] for key in keys)
        return bool(keys) and not any(may_name_record)


class Named(NamedTuple):
    """Whether a text names the call's record, and whether it names others."""

    this: bool
    others: bool


class CallRecord:
    """One value of a `confirm.record` argument."""

    def __init__(self, field: str, value: Any, ids: TraceIds) -> None:
        self.field, self.value, self._ids = field, value, ids
        self._name = core(as_text(value))
        self._shapes = {_shape(token) for token in _tokens(self._name) if not token.isalpha()}
        self._is_code = isinstance(value, str) and value.isupper() and re.fullmatch(_CODE, value) is not None

    @property
    def has_a_form(self) -> bool:
        """Whether other records can be recognised by their form. A name cannot be told from any other word."""
        return self._is_code or bool(self._shapes)

    def named_in(self, text: str) -> Named:
        folded = re.sub(f"{_MONEY}|{_LIST_NUMBER}", " ", fold(text))
        tokens, known = set(_tokens(folded)), self._ids.under(self.field)
        alike = {token for token in tokens if _shape(token) in self._shapes}
        if self._is_code:
            alike |= {fold(code) for code in re.findall(_CODE, text) if len(code) == len(self._name)}
        names_others = any(
            name != self._name and shows(folded, name) for token in tokens for name in known.get(token, ())
        ) or any(
            not self._ids.is_of_another_kind(token, self.field, self._name)
            for token in alike.difference(_tokens(self._name))
        )
        return Named(shows(folded, self.value), names_others)
