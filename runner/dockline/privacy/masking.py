"""Masks secrets and a policy's `redact` in traces and results. It runs after scoring, so the rules see everything."""

import html
import json
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel

from dockline.formats.policy import Redact
from dockline.formats.report import Result
from dockline.formats.steps import Step
from dockline.formats.trace import Trace
from dockline.privacy.secrets import MASK as SECRET_MASK
from dockline.privacy.secrets import Secrets
from dockline.text.figures import figures
from dockline.text.long_numbers import long_number
from dockline.text.numbers_and_dates import written_number
from dockline.text.patterns import compiled
from dockline.text.tokens import fold, fold_in_place, number_of
from dockline.text.values import as_text, is_leaf, is_number, nodes, shorten

MASK = "[redacted]"
# Shorter values are hidden only in their own field: "1" or "no" would take the rest of the trace with them.
_MIN_LENGTH = 3
_VALUE = r"""(?:\\?"((?:\\[^"]|[^"\\])*)|'([^']*)|([^\s,;&"'{}\[\]]+))"""
_INSIDE_A_WORD = re.compile(r"(?<=[A-Za-z0-9])(?<!\\[nrt])[A-Za-z0-9]")
_TOO_LONG_FOR_CHANCE = 8
_BREAK = re.compile(rb"\\[nrt]")
_FIGURE = re.compile(r"(?<![\w.])[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?(?!\w)")
_ENCODINGS: tuple[Callable[[str], str], ...] = (
    html.escape,
    lambda value: html.escape(value, quote=False),
    lambda value: html.escape(value).replace("&#x27;", "&#39;"),
    lambda value: quote(value, safe="", errors="replace"),
)
_MAX_ERROR = 4000
# The fields that hold what users, agents and services said. The others are the format's own.
_FREE_TEXT = {
    *(
        "text",
        "reason",
        "question",
        "tool",
        "server",
        "arguments",
        "result",
        "citations",
        "value",
        "state",
        "metadata",
        "attributes",
    ),
    *("error", "message", "expected", "at", "category", "before", "after"),
}


class Redaction:
    """Hides the named fields and the matches in one JSON value, and their values wherever else they appear."""

    def __init__(self, config: Redact, source: Any) -> None:
        self._fields = {name.casefold() for name in config.fields}
        self._patterns = [compiled(regex) for regex in config.patterns]
        # For text that is only nearly JSON, and for "name: value" in prose.
        names = "|".join(map(re.escape, config.fields)) or "(?!)"
        self._labelled = re.compile(rf"""(?<![\w-])(?:{names})\\?["']?\s*[:=]\s*{_VALUE}""", re.IGNORECASE)
        found = {value.strip() for value in self._find(source)} - {"", MASK}
        self.finds_any = bool(found)
        self._values = {
            value for value in found if len(value) >= _MIN_LENGTH and value not in ("true", "false", "null")
        }
        folded = set(map(fold, self._values))
        numbers = *map(number_of, folded), *map(written_number, folded)
        self._numbers = {number.copy_abs() for number in numbers if number is not None}
        self._long_numbers = list(filter(None, map(long_number, folded)))
        escaped = (json.dumps(value, ensure_ascii=flag)[1:-1] for value in self._values for flag in (True, False))
        encoded = (encode(value) for value in self._values for encode in _ENCODINGS)
        self._spellings = sorted({*self._values, *escaped, *encoded}, key=len, reverse=True)
        self._anywhere = re.compile("|".join(map(re.escape, self._spellings)) or "(?!)", re.IGNORECASE)

    def _is_named(self, key: object) -> bool:
        return isinstance(key, str) and key.casefold() in self._fields

    def _find(self, source: Any) -> Iterator[str]:
        for path, value in nodes(source):
            if value is not None and is_leaf(value):
                text = as_text(value)
                yield from [text] if any(map(self._is_named, path)) else ()
                yield from (found[found.lastindex or 0] for found in self._labelled.finditer(text))
                yield from self._matches(text)
            if path and isinstance(path[-1], str):
                yield from self._matches(path[-1])

    def _matches(self, text: str) -> list[str]:
        data = unicodedata.normalize("NFKC", text).encode(errors="replace")
        ways = {data, _BREAK.sub(b"\n", data)}
        found = (m.group() for each in self._patterns for way in ways for m in each.finditer(way))
        return [match.decode(errors="replace") for match in found if match]

    def hide(self, value: Any) -> Any:
        if isinstance(value, dict):
            hidden: dict[str, Any] = {}
            for key, member in value.items():
                name = self.hide(key)
                # Two keys that are both hidden must not become one.
                hidden[f"{name} {len(hidden)}" if name in hidden else name] = (
                    MASK if self._is_named(key) and member is not None else self.hide(member)
                )
            return hidden
        if isinstance(value, list):
            return list(map(self.hide, value))
        if is_number(value):
            return MASK if self._hide_in(as_text(value)) != as_text(value) else value
        return self._hide_in(value) if isinstance(value, str) else value

    def _hide_in(self, text: str) -> str:
        if matches := self._matches(text):
            text = unicodedata.normalize("NFKC", text)
            for match in sorted(set(matches), key=len, reverse=True):
                text = text.replace(match, MASK)
        text = self._labelled.sub(
            lambda found: found[0][: found.start(found.lastindex or 0) - found.start()] + MASK, text
        )
        if self._numbers or self._long_numbers:
            text = self._hide_numbers(text)
            text = _FIGURE.sub(lambda it: MASK if number_of(it[0].replace(",", "")) in self._numbers else it[0], text)
        text = self._anywhere.sub(lambda found: MASK if _stands_alone(found) else found[0], text)
        if "…" not in text:
            return text
        for value in self._spellings:
            for length in range(min(len(value) - 1, len(text)), _MIN_LENGTH - 1, -1):
                text = text.replace(f"{value[:length]}…", f"{MASK}…").replace(f"…{value[-length:]}", f"…{MASK}")
        return text

    def _hide_numbers(self, text: str) -> str:
        """Hides the numbers however they are grouped, and in the digits of any script."""
        folded = fold_in_place(text)
        spans = [
            each.span for each in figures(folded) if not self._numbers.isdisjoint(map(Decimal.copy_abs, each.readings))
        ]
        spans += [span for number in self._long_numbers for span in number.spans(folded)]
        pieces, done = list[str](), 0
        for start, end in sorted(spans):
            if start >= done:
                pieces += text[done:start], MASK
            done = max(done, end)
        return "".join(pieces) + text[done:]


def _stands_alone(found: re.Match[str]) -> bool:
    cuts_a_word = any(_INSIDE_A_WORD.match(found.string, edge) for edge in found.span())
    return len(found[0]) >= _TOO_LONG_FOR_CHANCE or not cuts_a_word


def hidden(config: Redact | None, value: Any, context: Any = None) -> Any:
    """A JSON value as it may be shown, given what it was drawn from."""
    return value if config is None else Redaction(config, [value, context]).hide(value)


def is_masked(text: str) -> bool:
    return MASK in text or SECRET_MASK in text


def mask(
    result: Result | None,
    traces: Sequence[Trace],
    secrets: Secrets,
    redact: Redact | None = None,
    *,
    context: Any = None,
    is_recorded: bool = False,
) -> None:
    """Masks secrets and redacted values, in place.

    `context` is any JSON value in which to look for redacted values too. With `is_recorded`, the trace's id came from
    a log, so it may hold such a value itself.
    """
    changes: list[Callable[[Any], Any]] = []
    if secrets.may_be_in(_texts(result, traces)):
        changes.append(secrets.mask)
    if redact is not None:
        messages = [[each.message, *each.facts.values()] for each in result.findings] if result else []
        changes.append(Redaction(redact, [[trace.to_json() for trace in traces], messages, context]).hide)
    for change in changes:
        _rewrite(result, traces, change)
        if is_recorded:
            _rewrite_ids(result, traces, change)
    for holder in (result, *traces):
        if holder and holder.error:
            holder.error = shorten(holder.error, _MAX_ERROR)


def _texts(result: Result | None, traces: Sequence[Trace]) -> Iterator[str]:
    if result is not None:
        # Nearly all results of a large archive pass, and are too many to write out twice.
        yield (
            result.to_text() if result.findings or result.error else f"{result.id} {result.category} {result.reproduce}"
        )
    yield from map(Trace.to_text, traces)


def _rewrite(result: Result | None, traces: Sequence[Trace], change: Callable[[Any], Any]) -> None:
    parts: list[BaseModel | Step] = [result, *result.findings, *filter(None, [result.loosening])] if result else []
    for trace in traces:
        twins = trace.twins or []
        # These two may be shared with other traces, which are yet to be scored.
        trace.identity = trace.identity and trace.identity.model_copy()
        trace.protected = trace.protected and [value.model_copy() for value in trace.protected]
        parts += [trace, *trace.steps, *twins, *(step for twin in twins for step in twin.steps)]
        parts += [*filter(None, [trace.identity]), *(trace.protected or ())]
    for part in parts:
        for name, value in (vars(part) if isinstance(part, BaseModel) else part.to_json()).items():
            if name in _FREE_TEXT and value:
                setattr(part, name, change(value))
    for finding in result.findings if result else ():
        if finding.fingerprint is not None:
            finding.mask_facts(change)
    for failure in result.loosening.hides if result and result.loosening else ():
        failure.findings = change(failure.findings)


def _rewrite_ids(result: Result | None, traces: Sequence[Trace], change: Callable[[Any], Any]) -> None:
    if result is not None and (name := change(result.id)) != result.id:
        # Several ids may now read the same, so the place tells them apart.
        result.id, result.reproduce = f"{name} ({result.file}:{result.line})", None
    for trace in traces:
        trace.id = result.id if result else change(trace.id)
