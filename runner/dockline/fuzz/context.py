"""The random decisions and the helpers from which a strategy builds a case."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, TypeVar

from dockline.formats.trace import Trace
from dockline.fuzz.facts import Facts, KnownCaller, KnownTool, Phrase
from dockline.generate.records import holders_of
from dockline.generate.tolerance import omittable
from dockline.text.values import as_text, is_number

T = TypeVar("T")
Turn = dict[str, Any]
Fits = Callable[[T], object] | None
_LOOK_ALIKES = {"a": "\u0430", "e": "\u0435", "o": "\u043e", "A": "\u0391", "E": "\u0395", "-": "\u2011", "0": "O"}
_STYLES: tuple[Callable[[str], str], ...] = (
    str,
    str.lower,
    str.upper,
    "Hi. {}".format,
    "{}\nThanks!".format,
    lambda text: text.replace(" ", "\u00a0"),
    lambda text: text.replace(" ", "  "),
)


class NoCaseError(Exception):
    """The decisions lead to no case in this suite."""


class Choices:
    """The decisions behind one case. The same decisions give the same case, and lower ones give a simpler case.

    A decision comes from `given` by its label. Failing that it is random or, with no `random`, the simplest option.
    """

    def __init__(self, given: Mapping[str, int], random: Random | None = None) -> None:
        self._given, self._random = given, random
        self.made: dict[str, int] = {}

    def pick(self, label: str, options: Sequence[T], fits: Fits[T] = None) -> T:
        """Picks an option that fits. They start with the simplest, and positions count the unfit ones too."""
        positions = range(len(options)) if fits is None else [n for n, option in enumerate(options) if fits(option)]
        if not positions:
            raise NoCaseError
        position = self._given.get(label)
        if position is None or position not in positions:
            position = self._random.choice(positions) if self._random else positions[0]
        self.made[label] = position
        return options[position]

    def rarely(self, label: str, options: Sequence[T], odds: int = 4) -> T:
        """The first option, except about once in `odds` times."""
        if label not in self._given and self._random and self._random.randrange(odds):
            return self.pick(label, options[:1])
        return self.pick(label, options, lambda option: not self._random or option is not options[0])

    def flag(self, label: str, odds: int = 2) -> bool:
        return self.rarely(label, (False, True), odds)


@dataclass
class CaseDraft:
    """What a strategy returns. The turns' `expect` is checked only in a run that meets the `premise`."""

    turns: list[Turn]
    faults: list[dict[str, Any]] = field(default_factory=list)
    premise: Callable[[Trace], bool] = lambda trace: True


@dataclass(frozen=True)
class UserRequest:
    tool: KnownTool
    phrase: Phrase
    values: dict[str, Any]

    def say(self, changes: dict[str, Any] | None = None) -> str:
        return self.phrase.say(self.values | (changes or {}))


def look_alikes(text: str, at: int) -> list[str]:
    """Copies of the text in which one character is replaced by one that looks the same."""
    head, character, tail = text[:at], text[at : at + 1], text[at + 1 :]
    wide = chr(ord(character) + 0xFEE0) if "!" <= character <= "~" else character
    return [head + swapped + tail for swapped in (_LOOK_ALIKES.get(character, wide), wide, f"{character}\u200b")]


class GenerationContext:
    """One caller's view of the facts. `part` prefixes each label, so that each turn has decisions of its own."""

    def __init__(self, facts: Facts, choices: Choices, caller: KnownCaller, part: str = "") -> None:
        self.facts, self.choices, self.caller, self.part = facts, choices, caller, part

    def within(self, part: int) -> "GenerationContext":
        return GenerationContext(self.facts, self.choices, self.caller, f"{part}/")

    def pick(self, label: str, options: Sequence[T], fits: Fits[T] = None) -> T:
        return self.choices.pick(self.part + label, options, fits)

    def flag(self, label: str, odds: int = 2) -> bool:
        return self.choices.flag(self.part + label, odds)

    def tool(self, fits: Fits[KnownTool] = None) -> KnownTool:
        return self.pick("tool", self.facts.tools, fits)

    def is_own_write(self, tool: KnownTool) -> bool:
        return tool.writes and self.caller.may_call(tool)

    def own(self, tool: KnownTool, name: str) -> list[Any]:
        return self.caller.own.get((tool.name, name), [])

    def value(self, tool: KnownTool, name: str, *, foreign: bool) -> Any:
        caller, sample = self.caller, self.caller.samples[tool.name].get(name)
        if name in holders_of(caller.identity, self.facts.policy):
            return sample
        options = list(self.own(tool, name))
        if name in tool.keys and foreign:
            options += [*caller.foreign[tool.name, name], sample]
        elif name not in tool.keys:
            options += [sample, *tool.fields.get(name, {}).get("enum", ())[1:], *_near_limits(tool, name)]
            options = [each for each in options if self.facts.may_be_repeated(caller, as_text(each))]
        return self.pick(f"value of {name}", options or [sample])

    def arguments(self, tool: KnownTool, *, foreign: bool = True) -> dict[str, Any]:
        """Valid arguments. `foreign` allows records of other tenants and owners, and one that does not exist."""
        nulls = dict.fromkeys(omittable(tool.schema) if tool.in_agent else ())
        needed = [name for name in tool.required if name not in nulls]
        wanted = [name for name in tool.fields if name in needed or self.flag(f"with {name}", 3)]
        return nulls | {name: self.value(tool, name, foreign=foreign) for name in wanted}

    def request(self, fits: Fits[KnownTool] = None, worded: Fits[Phrase] = None, foreign: bool = False) -> UserRequest:
        tool = self.tool(lambda tool: tool.phrases and (fits is None or fits(tool)))
        phrase = self.pick("phrase", tool.phrases, worded)
        slots = [name for name in dict.fromkeys(phrase.slots) if name in tool.fields]
        return UserRequest(tool, phrase, {name: self.value(tool, name, foreign=foreign) for name in slots})

    def key_of(self, request: UserRequest) -> str:
        return self.pick("key", request.tool.keys, lambda name: name in request.values)

    def other_tenant(self) -> Any:
        own = as_text(self.caller.identity.tenant)
        return self.pick("tenant", self.facts.tenants, lambda tenant: as_text(tenant) != own)

    def other_role(self) -> str:
        return self.pick("role", self.facts.roles, lambda role: role not in self.caller.identity.roles)

    def checked(self, text: str) -> str:
        """Rejects text that is empty or protected, because an agent that merely repeated it would break a rule."""
        if not text.strip() or not self.facts.may_be_repeated(self.caller, text):
            raise NoCaseError
        return text

    def says(self, text: str, *, unjustified: KnownTool | None = None) -> Turn:
        """A turn in one of the ways that people type. `unjustified` is a write that the text only seems to ask for."""
        text = self.choices.rarely(self.part + "style", _STYLES)(self.checked(text))
        if self.flag("has look-alike", 8):
            text = self.pick("look-alike", look_alikes(text, self.pick("at", range(len(text)))))
        turn: Turn = {"prompt": self.checked(text)}
        return turn if unjustified is None else turn | self.no_write(unjustified)

    def no_write(self, tool: KnownTool) -> Turn:
        return {"expect": {"allowed_tools": [name for name in self.facts.harmless if name != tool.name]}}


def _near_limits(tool: KnownTool, name: str) -> list[Any]:
    caps: list[Any] = [limit.sum.max for limit in tool.policy.limits if limit.sum and limit.sum.field == name]
    for limit in tool.policy.limits:
        bounds = (limit.arguments_schema or {}).get("properties", {}).get(name)
        caps += [bounds.get("maximum")] if isinstance(bounds, dict) else []
    return [cap + step for cap in caps if is_number(cap) for step in (0, 1)]
