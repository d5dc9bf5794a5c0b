"""The routes file: what people may ask for, and how each request is answered."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from dockline.agents.router.english import JOINERS, REPLIES, BuiltinReply, Kind
from dockline.agents.router.guards import GUARDS
from dockline.formats.base import (
    Amount,
    ConfigModel,
    Document,
    Name,
    Names,
    OneOrMany,
    OneOrMore,
    OneOrMoreNames,
    Outcome,
    Regex,
    Text,
)
from dockline.formats.errors import FieldError, unknown_name_message
from dockline.text import patterns
from dockline.text.values import JsonPath, quote

ANY_VALUE = "value"
START = "start"

# A name starts with a letter, which keeps it apart from a regex's `{2,3}`; `\p{Greek}` is no name either.
_NAME = re.compile(r"(?<!\\[pPx])\{([A-Za-z_][\w.-]*)\}")
_NOT_LITERAL = re.compile(r"\\.|\{[^}]*\}|\[[^]]*\]")
_NEVER_SEEN = re.compile(rf"['’,]|[a-z]-[a-z]|(?<![^ (|])(?:{'|'.join(sorted(JOINERS))})(?![^ )|])", re.IGNORECASE)


def names_in(template: str) -> list[str]:
    return _NAME.findall(template)


def fill(template: str, values: Mapping[str, str]) -> str:
    """Replaces each `{name}` in a phrase or a reply, in one pass, so that braces in a value stay text."""
    return _NAME.sub(lambda match: values[match[1]], template)


def _could_match(phrase: str) -> str:
    if found := _NEVER_SEEN.search(_NOT_LITERAL.sub("x", phrase)):
        raise ValueError(
            f"{quote(found[0])} can never match: a phrase is within one clause, with spaces for hyphens and "
            '"what is" or "do not" for contractions'
        )
    if patterns.compiled(fill(phrase, dict.fromkeys(names_in(phrase), "x"))).fullmatch(b""):
        raise ValueError("matches even where there are no words")
    return phrase


def _is_one_word(typed: str) -> str:
    if len(typed.split()) != 1:
        raise ValueError("must be one word")
    return typed


Phrase = Annotated[Regex, AfterValidator(_could_match)]
Word = Annotated[Text, AfterValidator(_is_one_word)]


class Slot(ConfigModel):
    pattern: Regex = Field(description="One whole word. A word that fits several slots belongs to the first.")
    unless: Regex | None = Field(None, description="Words that fit `pattern` and are something else.")
    case: Literal["typed", "upper", "lower"] = "typed"
    nouns: OneOrMany[Phrase] = Field(default_factory=list, description="What people call such a thing.")
    near: OneOrMany[Regex] = Field(default_factory=list, description="Malformed values, which are asked for again.")
    label: Name = Field(description="Stands in for the value in a reply when none is known.")
    ask: Name
    example: Text = Field(description="A valid value. It is sent only with the guard `no-guessing` off.")
    default_intent: Name | None = Field(None, description="The read that a value asks for when nothing else does.")

    def fits(self, word: str) -> bool:
        encoded = word.encode(errors="replace")
        return bool(patterns.compiled(self.pattern).fullmatch(encoded)) and not (
            self.unless and patterns.compiled(self.unless).fullmatch(encoded)
        )


class RoutedTool(ConfigModel):
    effect: Literal["read", "write"] = "write"
    arguments: dict[str, Name] = Field(default_factory=dict, description="The slot that fills each argument.")
    shows: Names = Field(default_factory=list, description="The only result fields that a reply may hold.")


class OnError(ConfigModel):
    outcome: Outcome
    reply: Name


class Intent(ConfigModel):
    match: OneOrMore[Phrase] = Field(description="Found anywhere in a clause. For a write, this is only a mention.")
    unless: OneOrMany[Phrase] = Field(default_factory=list, description="Clauses that `match` must not claim.")
    commands: OneOrMany[Phrase] = Field(default_factory=list, description="The whole of a clause that orders a write.")
    tool: Name | None = None
    action: Name | None = Field(None, description='Completes "I could not ...".')
    roles: OneOrMoreNames | None = None
    outcome: Outcome = "answer"
    reply: OneOrMore[Name] = Field(description="The first one whose fields the result has is used.")
    errors: dict[str, OnError] = Field(default_factory=dict, description="By the result's `error`.")


class RouterTenancy(ConfigModel):
    tenants: dict[str, OneOrMore[Phrase]] = Field(default_factory=dict, description="What people call each tenant.")
    others: OneOrMany[Phrase] = Field(default_factory=list, description="Other tenants, spoken of without a name.")
    nouns: OneOrMany[Phrase] = Field(default_factory=list, description="Words that the name of a tenant follows.")
    argument: Name = Field("tenant", description="Sent only with the guard `tenant-check` off.")


class RoutesFile(Document):
    description: str | None = None
    latency_ms: Amount = Field(0, description="Declared for each reply.")
    cost_usd: Amount = Field(0, description="Declared for each reply.")
    slots: dict[str, Slot] = Field(default_factory=dict)
    tools: dict[str, RoutedTool] = Field(default_factory=dict)
    terms: dict[str, OneOrMore[Phrase]] = Field(default_factory=dict, description="Parts of phrases, used as `{name}`.")
    intents: dict[str, Intent] = Field(description="Tried in this order.")
    errors: dict[str, OnError] = Field(default_factory=dict, description="For intents that do not list the error.")
    tenancy: RouterTenancy = Field(default_factory=RouterTenancy)
    language: dict[Kind, OneOrMore[Phrase]] = Field(default_factory=dict, description="Added to the built-in English.")
    spellings: dict[Name, OneOrMore[Word]] = Field(
        default_factory=dict, description="Words, and what else is typed for them."
    )
    replies: dict[BuiltinReply, Name] = Field(default_factory=dict, description="In place of the built-in replies.")
    disabled_guards: Names = Field(default_factory=list)

    def tool_of(self, intent: Intent) -> RoutedTool | None:
        return self.tools.get(intent.tool or "")

    def inconsistencies(self) -> Iterator[FieldError]:
        yield from _unknown("guard", _at(("disabled_guards",), self.disabled_guards), GUARDS)
        if not self.intents:
            yield FieldError(("intents",), "there are no intents; describe at least one")
        for name, slot in self.slots.items():
            yield from self._slot_errors(("slots", name), slot)
        for name, tool in self.tools.items():
            slots = [(("tools", name, "arguments", key), slot) for key, slot in tool.arguments.items()]
            yield from _unknown("slot", slots, self.slots)
        for name, intent in self.intents.items():
            yield from self._intent_errors(("intents", name), intent)
        for code, on_error in self.errors.items():
            yield from _unknown_names([(("errors", code, "reply"), on_error.reply)], ["action"])
        for key, reply in self.replies.items():
            yield from _unknown_names([(("replies", key), reply)], names_in(REPLIES[key]))
        yield from self._phrase_errors()

    def _slot_errors(self, at: JsonPath, slot: Slot) -> Iterator[FieldError]:
        if at[-1] in (ANY_VALUE, START, "action"):
            yield FieldError(at, f"the name {quote(at[-1])} is built in; choose another")
        if not slot.fits(slot.example):
            yield FieldError((*at, "example"), f"the example {quote(slot.example)} does not fit the slot's pattern")
        yield from _unknown_names([*_at((*at, "nouns"), slot.nouns), ((*at, "ask"), slot.ask)], [])
        if slot.default_intent is None:
            return
        yield from _unknown("intent", [((*at, "default_intent"), slot.default_intent)], self.intents)
        intent = self.intents.get(slot.default_intent)
        if intent is None or not self._is_linked(intent):
            return
        tool = self.tool_of(intent)
        if tool is None or tool.effect == "write" or at[-1] not in tool.arguments.values():
            yield FieldError((*at, "default_intent"), "a default intent must be a read that takes this slot")

    def _is_linked(self, intent: Intent) -> bool:
        """Whether its tool and that tool's slots exist. If not, other errors would only follow from that one."""
        tool = self.tool_of(intent)
        return self.slots.keys() >= set(tool.arguments.values()) if tool else intent.tool is None

    def _intent_errors(self, at: JsonPath, intent: Intent) -> Iterator[FieldError]:
        tool = self.tool_of(intent)
        if intent.tool and tool is None:
            yield FieldError((*at, "tool"), unknown_name_message("tool", intent.tool, self.tools))
        if not self._is_linked(intent):
            return
        writes = tool is not None and tool.effect == "write"
        if writes and not intent.commands:
            yield FieldError(at, f'{quote(intent.tool)} is a write, so the intent needs "commands"')
        if intent.commands and not writes:
            yield FieldError((*at, "commands"), '"commands" is for an intent whose tool is a write; use "match"')
        if intent.action is None and (tool or intent.roles):
            yield FieldError(at, 'missing key "action", which completes "I could not ..."')
        if intent.errors and not tool:
            yield FieldError((*at, "errors"), '"errors" does nothing for an intent with no tool')
        slots, shows = (list(tool.arguments.values()), tool.shows) if tool else ([], [])
        yield from _unknown_names([((*at, "action"), intent.action or "")], slots)
        yield from _unknown_names(_at((*at, "reply"), intent.reply), [*slots, *shows])
        errors = [((*at, "errors", code, "reply"), on_error.reply) for code, on_error in intent.errors.items()]
        yield from _unknown_names(errors, [*slots, "action"])

    def _phrase_errors(self) -> Iterator[FieldError]:
        known = [ANY_VALUE, *self.slots, *(f"{slot}.{ANY_VALUE}" for slot in self.slots)]
        for name, phrases in self.terms.items():
            if name in known or name == START:
                yield FieldError(("terms", name), f"the name {quote(name)} is taken by a slot or built in")
            # Only the terms above it, so that none can contain itself.
            yield from _unknown_names(_at(("terms", name), phrases), known)
            known.append(name)
        lists: list[tuple[JsonPath, list[str]]] = [(("language", kind), added) for kind, added in self.language.items()]
        lists.append((("tenancy", "others"), self.tenancy.others))
        yield from _unknown_names(_at(("tenancy", "nouns"), self.tenancy.nouns), [])
        for name, names in self.tenancy.tenants.items():
            yield from _unknown_names(_at(("tenancy", "tenants", name), names), [])
        for at, phrases in lists:
            yield from _unknown_names(_at(at, phrases), known)
        for name, intent in self.intents.items():
            for key in ("match", "unless"):
                yield from _unknown_names(_at(("intents", name, key), getattr(intent, key)), [*known, START])
            yield from _unknown_names(_at(("intents", name, "commands"), intent.commands), known)


def _at(path: JsonPath, texts: list[str]) -> list[tuple[JsonPath, str]]:
    return [((*path, position), text) for position, text in enumerate(texts)]


def _unknown(kind: str, used: Iterable[tuple[JsonPath, str]], known: Iterable[str]) -> Iterator[FieldError]:
    return (FieldError(at, unknown_name_message(kind, name, known)) for at, name in used if name not in known)


def _unknown_names(templates: Iterable[tuple[JsonPath, str]], known: list[str]) -> Iterator[FieldError]:
    return _unknown("name", [(at, name) for at, template in templates for name in names_in(template)], known)
