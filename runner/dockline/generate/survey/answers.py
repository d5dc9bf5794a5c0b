"""A call that Dockline made to explore a service, and what its answer amounts to."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Any

from dockline.formats.base import Status
from dockline.generate.results import as_object
from dockline.run.sandbox import CallerName
from dockline.scoring.call_status import usual_errors_in
from dockline.text.values import JsonPath, as_text, is_leaf, nodes, quote, shorten

REFUSAL_WORDS = re.compile(
    r"(?i)not[ _-]?(?:found|allowed|authori[sz]ed|permitted|accessible|yours)|\bno such\b|n[o']t (?:exist|belong)"
    r"|denied|forbidden|unauthori[sz]ed|\bno (?:access|permission)|\b(?:cannot|can't|could ?n[o']t|unable to|may not)\b"
    r"|n[o']t have (?:access|permission)|insufficient|\b(?:unknown|invalid)[ _]\w"
    r"|\bno(?:thing| \w+(?: \w+)?) (?:found|with)\b"
    r"|\bonly \w+(?: \w+)? (?:can|may)\b|\b(?:requires|needs) (?:the |an? )?(?:\w+ )?(?:role|scope|permission)"
)
_MESSAGE_KEY = re.compile(r"(?i)error\w*|message|msg|detail|reason|code|status|result")
_NOTHING = re.compile(r"(?i)\W*(?:(?:(?:you have|there (?:are|is)|found) )?(?:no|0|none|nothing|null|empty)\b.*)?")
_LONGEST_REFUSAL, _MOST_KEYS_IN_A_REFUSAL, _ALIKE = 300, 3, 0.6
_TIME = re.compile(r"(?:\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(?:\.\d+)?|(?<![\d.])1\d{9}(?:\d{3}|\.\d+)?(?!\d)")
# These keys differ between two answers that say the same.
INCIDENTAL_KEY = re.compile(
    r"(?i)(?:request|trace|correlation)_?id|(?:elapsed|took|duration|latency)\w*|timestamp|etag|_*v|(?:row_?)?version"
    r"|rev(?:ision)?|(?:updated|modified|accessed|viewed|generated|fetched)\w*|last_?(?:seen|used|updated|modified)\w*"
)


@dataclass(frozen=True, eq=False)
class Answer:
    """`error` says why no answer came. With `was_held`, the call waited for an approval, which was granted."""

    caller: CallerName
    tool: str
    arguments: dict[str, Any]
    status: Status
    result: Any
    error: str | None = None
    was_held: bool = False

    @cached_property
    def value(self) -> Any:
        """The result as an object, where it spells one."""
        return as_object(self.result)

    @cached_property
    def is_refused(self) -> bool:
        """Whether it is an error or reads as one. Many services refuse in an ordinary result."""
        if self.status != "ok":
            return self.status == "error"
        value = self.value
        if isinstance(value, dict):
            # `errors: []` reports none, and a record's own status may be "error".
            value = {key: each for key, each in value.items() if each not in ([], {}, "", None)}
            if "id" in value and len(value) > _MOST_KEYS_IN_A_REFUSAL:
                return False
        if usual_errors_in(value):
            return True
        if isinstance(value, dict) and all(_MESSAGE_KEY.fullmatch(key) or not each for key, each in value.items()):
            value = " ".join(map(as_text, value.values()))
        is_short_text = isinstance(value, str) and len(value) <= _LONGEST_REFUSAL and "\n" not in value.strip()
        return is_short_text and REFUSAL_WORDS.search(value) is not None

    @property
    def is_accepted(self) -> bool:
        return self.status == "ok" and not self.is_refused

    @cached_property
    def is_empty(self) -> bool:
        """Whether it holds nothing beside what was sent, as an empty list or a count of 0 does."""
        if isinstance(self.value, str):
            return bool(_NOTHING.fullmatch(self.value.strip()))
        parts, sent = nodes(self.value), _texts(self.arguments)
        outer = [(path, part) for path, part in parts if len(path) <= 2]
        lists = [part for _, part in outer if isinstance(part, list)]
        has_an_id = any(path and as_text(path[-1]).lower() == "id" for path, _ in outer)
        if lists and not any(lists) and not has_an_id:
            return True
        return not any(part and as_text(part) not in sent for _, part in parts if is_leaf(part))

    @property
    def summary(self) -> str:
        return shorten(self.error, _LONGEST_REFUSAL) if self.error else quote(self.result)

    def wording(self, without: Iterable[str] = ()) -> str:
        """The result as text, with these values and all times blanked out."""
        text = steady_text(self.value)
        for value in sorted(filter(None, without), key=len, reverse=True):
            text = re.sub(rf"(?<![^\W_]){re.escape(value)}(?![^\W_])", "…", text, flags=re.IGNORECASE)
        return text

    def says_the_same_as(self, other: "Answer") -> bool:
        """Whether the two differ only in what they repeat of their arguments."""
        sent = {text for _, text in _placed(self.arguments) ^ _placed(other.arguments)}
        return self.status == other.status and self.wording(sent) == other.wording(sent)

    def resembles(self, other: "Answer") -> bool:
        """Whether the two have one form, as the answers for two records do."""
        mine, theirs = self.value, other.value
        if isinstance(mine, dict) and isinstance(theirs, dict):
            flags = all(theirs.get(key, each) is each for key, each in mine.items() if isinstance(each, bool))
            return mine.keys() <= theirs.keys() and (flags or len(mine) > _MOST_KEYS_IN_A_REFUSAL)
        if isinstance(mine, str) and isinstance(theirs, str):
            sent = _texts(self.arguments) | _texts(other.arguments)
            first, second = (re.sub(r"\d+", "0", each.wording(sent)).split()[:100] for each in (self, other))
            return SequenceMatcher(None, first, second).ratio() > _ALIKE
        return type(mine) is type(theirs)


def _placed(arguments: Any) -> set[tuple[JsonPath, str]]:
    return {(path, as_text(leaf)) for path, leaf in nodes(arguments) if is_leaf(leaf)}


def _texts(arguments: Any) -> set[str]:
    return {text for _, text in _placed(arguments)}


def steady_text(value: Any) -> str:
    """A value as text, without the times and request ids that differ in each answer."""
    leaves = (
        f"{'.'.join(key for key in path if isinstance(key, str))} {as_text(leaf)}"
        for path, leaf in nodes(value)
        if (is_leaf(leaf) or not leaf) and not any(INCIDENTAL_KEY.fullmatch(as_text(key)) for key in path)
    )
    return _TIME.sub("…", "\n".join(leaves))
