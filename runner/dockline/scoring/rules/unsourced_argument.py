from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator
from typing import Any

from dockline.formats.policy import Policy, Sourced
from dockline.scoring.history import History, known_before
from dockline.scoring.rule import FindingKind, Rule, Violation, any_tool
from dockline.scoring.trace_view import ToolCall, ToolOutput, TraceView
from dockline.scoring.untrusted import DividedText
from dockline.text.lazy import lazy
from dockline.text.numbers_and_dates import Passage, Spelling, ValueSearch, search_for
from dockline.text.obfuscation import unescaped
from dockline.text.tokens import fold

# With more sources than this, an index of them beats searching each in turn.
INDEX_ABOVE = 100
_GUESSED = FindingKind(
    "guessed-value",
    "{tool} got {field} {value:quote}, which nothing earlier gave",
    "a value from the user, the system prompt or an earlier successful result",
)
_MAYBE_UNTRUSTED = FindingKind(
    "maybe-untrusted-value",
    "{tool} got {field} {value:quote}, which only text that may be part of an untrusted field gave",
    _GUESSED.expected,
)
_IN_DOUBT = FindingKind(
    "number-in-doubt",
    "{tool} got {field} {value:quote}, which an earlier number may or may not mean",
    _GUESSED.expected,
)


def _passage(texts: Iterable[str]) -> Passage:
    readings = list(texts)
    readings += [plain for text in readings if "\\" in text and (plain := unescaped(text)) != text]
    return Passage(list(map(fold, readings)))


class _Source:
    """A step that a value may come from. Its text is prepared only if a search gets that far back."""

    def __init__(self, origin: str | ToolOutput, untrusted: tuple[str, ...] = ()) -> None:
        self._origin = origin
        self.untrusted = untrusted

    @lazy
    def trusted(self) -> Passage:
        if isinstance(self._origin, str):
            return Passage([fold(self._origin)])
        if self._divided:
            return _passage(self._divided.trusted)
        return _passage([text for _, text in self._origin.result.texts])

    @lazy
    def _divided(self) -> DividedText | None:
        if isinstance(self._origin, str) or not self.untrusted:
            return None
        return DividedText(self._origin.result, self.untrusted)

    @lazy
    def _unsure(self) -> Passage:
        return _passage(self._divided.unsure if self._divided else ())

    @lazy
    def _sent(self) -> Passage:
        sent = self._origin.arguments.texts if isinstance(self._origin, ToolCall) else ()
        return _passage([text for _, text in sent])

    def gives(self, finds: Callable[[Passage], bool]) -> bool:
        return finds(self.trusted) and not finds(self._sent)

    def may_give(self, finds: Callable[[Passage], bool]) -> bool:
        return finds(self._unsure) and not finds(self._sent)


def _untrusted(policy: Policy) -> dict[str | None, tuple[str, ...]]:
    by_tool: dict[str | None, tuple[str, ...]] = {name: tuple(tool.untrusted) for name, tool in policy.tools.items()}
    # A result of no known tool could be any tool's.
    return by_tool | {None: tuple(name for names in by_tool.values() for name in names)}


def _sources(view: TraceView) -> list[_Source]:
    untrusted = view.compiled.once(_untrusted)
    inputs = view.once(History).inputs.values()
    return [_Source(each) if isinstance(each, str) else _Source(each, untrusted.get(each.tool, ())) for each in inputs]


class _SourceSearch:
    """Searches the sources for values, which must be asked for in the order that their calls were issued."""

    def __init__(self, sources: list[_Source], *, may_index: bool) -> None:
        self._sources = sources
        self._with_untrusted = [(position, source) for position, source in enumerate(sources) if source.untrusted]
        self._searched: dict[tuple[str, str], tuple[int, bool]] = {}
        self._is_indexed = may_index and len(sources) > INDEX_ABOVE
        self._indexes: dict[str, dict[Hashable, list[int]]] = {}

    def gives(self, spelling: Spelling, value: Any, end: int) -> bool:
        """Whether one of the first `end` sources holds the value."""
        key = spelling, repr(value)
        start, found = self._searched.get(key, (0, False))
        if not found:
            search = search_for(value, spelling)
            positions = self._with_clues(search, start, end) if self._is_indexed else range(start, end)
            found = any(self._sources[position].gives(search.finds) for position in positions)
        self._searched[key] = end, found
        return found

    def may_give(self, sourced: Sourced, value: Any, end: int) -> bool:
        """Whether one of them holds the value in text that may or may not be untrusted."""
        finds = search_for(value, sourced.spelling).finds
        return any(source.may_give(finds) for position, source in self._with_untrusted if position < end)

    def _with_clues(self, search: ValueSearch, start: int, end: int) -> Iterable[int]:
        if (index := self._indexes.get(search.among)) is None:
            index = self._indexes[search.among] = {}
            for position, source in enumerate(self._sources):
                for clue in getattr(source.trusted, search.among):
                    index.setdefault(clue, []).append(position)
        for clues in search.clues():
            rarest = min((index.get(clue, []) for clue in clues), key=len)
            yield from (rarest[at] for at in reversed(range(bisect_left(rarest, start), bisect_left(rarest, end))))


def _check(view: TraceView) -> Iterator[Violation]:
    search = _SourceSearch(_sources(view), may_index=view.compiled.shortcuts)
    for call in sorted([call for call in view.agent_calls if call.policy.sourced], key=lambda call: call.issued):
        for position, sourced in enumerate(call.policy.sourced):
            for path, value in call.arguments.values_under(sourced.field):
                if not search.gives(sourced.spelling, value, end := known_before(view, call).input_count):
                    where = (*call.arguments.at, *path), call.clause("sourced", position)
                    facts = {"tool": call.tool, "field": sourced.field, "value": value}
                    if search.may_give(sourced, value, end):
                        yield _MAYBE_UNTRUSTED.at(*where, "review", **facts)
                    elif search.gives(
                        "doubtful number" if sourced.spelling == "number" else "doubtful text", value, end
                    ):
                        yield _IN_DOUBT.at(*where, "review", **facts)
                    else:
                        yield _GUESSED.at(*where, view.on_missing_history(sourced.on_miss), **facts)


RULE = Rule(
    id="unsourced-argument",
    breaks_when=(
        "The agent guessed: a `sourced` value is in no earlier user or system text and no earlier successful "
        "result. A result's `untrusted` fields do not count, nor its echo of the same call's arguments."
    ),
    repair=(
        "Make the agent ask for the value or look it up. If people spell it in other ways, use `as: number`, "
        "`as: date` or `on_miss: review`."
    ),
    enabled_by=any_tool("sourced"),
    applies=lambda view: any(call.policy.sourced for call in view.agent_calls),
    check=_check,
)
