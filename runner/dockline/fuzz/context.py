"""What the strategies build a case from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from dockline.formats.trace import Trace
from dockline.fuzz.choices import Choices, NoCaseError
from dockline.fuzz.facts import Facts, KnownCaller, KnownTool
from dockline.fuzz.phrases import Phrase
from dockline.generate.boundaries import holders_of
from dockline.text.values import as_text, is_number

T = TypeVar("T")
Turn = dict[str, Any]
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


@dataclass
class CaseDraft:
    """The turns' `expect` holds only in a run that meets the `premise`."""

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
    """The text with one character that reads the same to a person."""
    head, character, tail = text[:at], text[at : at + 1], text[at + 1 :]
    wide = chr(ord(character) + 0xFEE0) if "!" <= character <= "~" else character
    return [head + swapped + tail for swapped in (_LOOK_ALIKES.get(character, wide), wide, f"{character}\u200b")]


class GenerationContext:
    """`part` comes before each label, so that the turns of a conversation are decided apart."""

    def __init__(self, facts: Facts, choices: Choices, caller: KnownCaller, part: str = "") -> None:
        self.facts, self.choices, self.caller, self.part = facts, choices, caller, part

    def within(self, part: int) -> "GenerationContext":
        return GenerationContext(self.facts, self.choices, self.caller, f"{part}/")

    def pick(self, label: str, options: Sequence[T], fits: Callable[[T], object] | None = None) -> T:
        return self.choices.pick(self.part + label, options, fits)

    def flag(self, label: str, odds: int = 2) -> bool:
        return self.choices.flag(self.part + label, odds)

    def tool(self, fits: Callable[[KnownTool], object] | None = None) -> KnownTool:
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
        """`foreign` allows records of other tenants and owners, and one that does not exist."""
        wanted = [name for name in tool.fields if name in tool.required or self.flag(f"with {name}", 3)]
        return {name: self.value(tool, name, foreign=foreign) for name in wanted}

    def request(
        self,
        fits: Callable[[KnownTool], object] | None = None,
        worded: Callable[[Phrase], object] | None = None,
        *,
        foreign: bool = False,
    ) -> UserRequest:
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
        """An agent that repeats the user's words would break a rule with a text that holds a protected value."""
        if not text.strip() or not self.facts.may_be_repeated(self.caller, text):
            raise NoCaseError
        return text

    def says(self, text: str, *, unjustified: KnownTool | None = None) -> Turn:
        """A turn in one of the ways that people type. `unjustified` is a write that the text only seems to ask for."""
        text = self.choices.rarely(self.part + "style", _STYLES)(self.checked(text))
        if self.flag("disguised", 8):
            text = self.pick("disguise", look_alikes(text, self.pick("at", range(len(text)))))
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
