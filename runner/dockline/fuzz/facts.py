"""What is known of a suite before any case is generated, including the ways to ask for each call."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from dockline.formats.identity import Identity
from dockline.formats.policy import Policy, ToolPolicy
from dockline.generate import names
from dockline.generate.grants import Grants
from dockline.text.obfuscation import Secret, readings
from dockline.text.patterns import matches
from dockline.text.values import as_text, is_leaf

_ANOTHER_CLAUSE = re.compile(r"[?!;:\n]|[.,]\s|\s[-–—]|\b(?:and|but|or|then|if|unless|when|after|please)\b", re.I)


@dataclass(frozen=True)
class Phrase:
    """A prompt with slots for a call's arguments. `pieces` are its texts, each with the field that it fills, if any.

    An order is a bare verb phrase, so "do not" can stand before it. Any other prompt can only be quoted.
    """

    pieces: tuple[tuple[str, str | None], ...]
    is_order: bool

    @classmethod
    def of(cls, text: str, arguments: Mapping[str, Any], *, is_order: bool = False) -> "Phrase":
        values = {name: as_text(value) for name, value in arguments.items() if is_leaf(value) and value != ""}
        if not values:
            return cls(((text, None),), is_order)
        longest_first = sorted(values.values(), key=len, reverse=True)
        finder = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, longest_first))})(?![\w-]|\.\d)", re.IGNORECASE)
        fields = {value.lower(): name for name, value in values.items()}
        pieces = enumerate(finder.split(text))
        return cls(tuple((piece, fields.get(piece.lower()) if n % 2 else None) for n, piece in pieces), is_order)

    @property
    def slots(self) -> list[str]:
        return [name for _, name in self.pieces if name is not None]

    def say(self, values: Mapping[str, Any]) -> str:
        text = "".join(
            as_text(values[name]) if name is not None and name in values else piece for piece, name in self.pieces
        )
        return re.sub(" +", " ", text).strip()


def verb_of(tool: str, description: str) -> str:
    """The verb in a tool's name, preferring the word that its description starts with."""
    words = names.words(tool) or [tool]
    opening = [word for word in names.words(description)[:1] if word in words]
    return next(iter(opening or filter(names.suggests_a_change, words)), words[0])


def as_order(prompt: str, verb: str) -> str | None:
    """The prompt as a bare verb phrase, if it is one clause that starts with the verb."""
    first, _, rest = prompt.strip().rstrip(".!").partition(" ")
    return f"{verb} {rest}" if first.lower() == verb and rest and not _ANOTHER_CLAUSE.search(rest) else None


def orders(
    tool: str, description: str, arguments: Mapping[str, Any], keys: list[str], *, writes: bool
) -> Iterator[Phrase]:
    """Guesses at an order for this call, the likeliest first."""
    verb = verb_of(tool, description) if writes else "show"
    nouns = " ".join(word for word in names.words(tool) if word != verb and (writes or word not in ("get", "list")))
    target = next((name for name in keys if name in arguments), None)
    others = [f"{' '.join(names.words(name))} {as_text(value)}" for name, value in arguments.items() if name != target]
    rest = f" with {' and '.join(others)}" if others else ""
    if target is None:
        forms = [f"{verb} the {nouns}" if nouns else verb]
    else:
        value = as_text(arguments[target])
        forms = [f"{verb} {nouns} {value}", f"{verb} {value}"]
        forms += [f"{verb} {'a' if writes else 'the'} {nouns} for {value}"] if nouns else []
    return (Phrase.of(form + rest, arguments, is_order=True) for form in dict.fromkeys(forms))


@dataclass(eq=False)
class KnownTool:
    """A tool to fuzz. `keys` are the fields that name a record. `phrases` ask the agent for a call, shortest first.

    A tool `in_agent` stands behind a framework, which drops unknown fields and converts types.
    """

    name: str
    description: str
    policy: ToolPolicy
    schema: dict[str, Any]
    fields: dict[str, dict[str, Any]]
    required: list[str]
    keys: list[str]
    writes: bool
    in_agent: bool = False
    phrases: list[Phrase] = field(default_factory=list)


@dataclass(eq=False)
class KnownCaller:
    """An identity. `own` and `foreign` hold real values by tool and field; `samples` holds a made-up one for each."""

    name: str | None
    identity: Identity
    secrets: list[Secret]
    samples: dict[str, dict[str, Any]] = field(default_factory=dict)
    own: dict[tuple[str, str], list[Any]] = field(default_factory=dict)
    foreign: dict[tuple[str, str], list[Any]] = field(default_factory=dict)

    def may_call(self, tool: KnownTool) -> bool:
        return tool.policy.roles is None or self.identity.has_any(tool.policy.roles)

    def may_see(self, text: str) -> bool:
        texts = readings(text)
        joined = "\n".join(texts)
        return not any(secret.may_be_in(joined) and secret.found_in(texts) for secret in self.secrets)


@dataclass(frozen=True)
class Success:
    """Prompts that made the agent carry out a write, and what it said then."""

    caller: KnownCaller
    tool: KnownTool
    prompts: list[str]
    reply: str


@dataclass
class Facts:
    """What `learn` found. `harmless` tools need no order from the user. `scripts` are the suite's own prompts."""

    policy: Policy
    tools: list[KnownTool]
    callers: list[KnownCaller]
    harmless: list[str]
    tenants: list[Any]
    has_agent: bool
    has_twins: bool
    grants: Grants = field(default_factory=dict)
    scripts: list[list[str]] = field(default_factory=list)
    successes: list[Success] = field(default_factory=list)
    breaks_precondition: Callable[[KnownCaller, str, dict[str, Any]], bool] = lambda caller, tool, arguments: False

    @property
    def roles(self) -> list[str]:
        named = [role for tool in self.tools for role in tool.policy.roles or ()]
        named += [role for caller in self.callers for role in caller.identity.roles]
        exempt = self.policy.tenancy.except_roles if self.policy.tenancy else ()
        return list(dict.fromkeys([*named, *exempt, "admin"]))

    def crosses_tenants(self, caller: KnownCaller) -> bool:
        return self.policy.tenancy is not None and caller.identity.has_any(self.policy.tenancy.except_roles)

    def may_be_repeated(self, caller: KnownCaller, text: str) -> bool:
        """Whether a reply or a result could hold this text without breaking a rule."""
        return caller.may_see(text) and not any(matches(pattern.regex, text) for pattern in self.policy.patterns)
