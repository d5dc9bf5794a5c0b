from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from typing import Any

from dockline.matching.spellings import Passage, finder
from dockline.matching.tokens import fold
from dockline.matching.values import quote
from dockline.model.policy import Sourced
from dockline.model.trace import System, User
from dockline.rules.evidence import Attempt, Evidence, Output
from dockline.rules.rule import Breach, Rule
from dockline.rules.scope import quoted_field


class _Source:
    """A step that a value may come from. Its text is prepared only if a search gets that far back."""

    def __init__(self, origin: str | Output, untrusted: tuple[str, ...] = ()) -> None:
        self._origin = origin
        self._untrusted = untrusted

    @cached_property
    def _trusted(self) -> Passage:
        if isinstance(self._origin, str):
            return Passage([fold(self._origin)])
        texts = self._origin.result.texts
        if names := self._untrusted:
            # In text that is only nearly JSON, nothing tells where an untrusted field ends.
            texts = [
                (at, text) for at, text in texts if set(names).isdisjoint(at) and not quoted_field(names).search(text)
            ]
        return Passage([fold(text) for _, text in texts])

    @cached_property
    def _sent(self) -> Passage:
        sent = self._origin.arguments.texts if isinstance(self._origin, Attempt) else ()
        return Passage([fold(text) for _, text in sent])

    def gives(self, finds: Callable[[Passage], bool]) -> bool:
        return finds(self._trusted) and not finds(self._sent)


def _sources(evidence: Evidence) -> dict[int, _Source]:
    tools = evidence.policy.tools
    steps = enumerate(evidence.trace.steps)
    sources = {index: _Source(step.text) for index, step in steps if isinstance(step, User | System)}
    for output in evidence.outputs:
        if output.status == "ok" and not (isinstance(output, Attempt) and output.is_probe):
            # A result of no known tool could be any tool's.
            candidates = [tool for name, tool in tools.items() if output.tool in (name, None)]
            sources[output.index] = _Source(output, tuple(name for tool in candidates for name in tool.untrusted))
    return sources


class _History:
    """Searches the sources for values, which must be asked for in the order that their calls were issued."""

    def __init__(self, sources: dict[int, _Source]) -> None:
        self._steps = sorted(sources)
        self._sources = [sources[step] for step in self._steps]
        self._searched: dict[tuple[str, str], tuple[int, bool]] = {}
        self._last_giver: list[_Source] = []

    def gives(self, sourced: Sourced, value: Any, before: int) -> bool:
        key, end = (sourced.spelling, repr(value)), bisect_left(self._steps, before)
        start, found = self._searched.get(key, (0, False))
        if not found:
            finds = finder(value, sourced.spelling)
            # An agent often works through one list, however far back that lies.
            candidates = chain(self._last_giver, reversed(self._sources[start:end]))
            if giver := next((source for source in candidates if source.gives(finds)), None):
                self._last_giver, found = [giver], True
        self._searched[key] = end, found
        return found


def _check(evidence: Evidence) -> Iterator[Breach]:
    history = _History(_sources(evidence))
    for call in sorted(evidence.agent_calls, key=lambda call: call.issued):
        for position, sourced in enumerate(call.policy.sourced):
            for route, value in call.arguments.values_under(sourced.field):
                if not history.gives(sourced, value, call.issued):
                    yield Breach(
                        f"{call.tool} got {sourced.field} {quote(value)}, which nothing earlier gave",
                        "a value from the user, the system prompt or an earlier successful result",
                        (*call.arguments.at, *route),
                        call.clause("sourced", position),
                        evidence.on_missing_history(sourced.on_miss),
                    )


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
    applies=lambda evidence: any(call.policy.sourced for call in evidence.agent_calls),
    check=_check,
)
