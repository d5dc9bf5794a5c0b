"""Parses a message into the intents that it asks for.

A read is recognised by a phrase anywhere in a clause. A write needs a clause that is a command from its first word
to its last, in a message whose every other clause is understood too. The lists of negations and conditions mostly
name the reason; a word that is on no list stops a write just as well.
"""

from typing import Literal

from msgspec import Struct, field

from dockline.agents.router.clauses import MessageClause, Value, clauses_of
from dockline.agents.router.grammar import MARK, Grammar, Route

MAX_CHARACTERS = 2000
MAX_CLAUSES = 30
MAX_VALUES = 8

Doubt = Literal["negated", "conditional", "unclear"]
Role = Literal["command", "prohibition", "mention", "filler", "remark", "values", "unknown"]


class ParsedIntent(Struct, frozen=True):
    """One request. With no route it holds only values, and the conversation decides what they are for."""

    route: Route | None
    values: list[Value]
    refers: bool = False
    doubt: Doubt | None = None


class Message(Struct, frozen=True):
    """A parsed message. `short` is set when the whole message only responds to the previous turn."""

    words: str
    values: list[Value]
    intents: list[ParsedIntent] = field(default_factory=list)
    short: Literal["yes", "dismissal", "again", "answer", "courtesy"] | None = None


class _ClassifiedClause(Struct, frozen=True):
    clause: MessageClause
    role: Role
    route: Route | None = None


def read(text: str, grammar: Grammar) -> Message | None:
    """Parses a message. It returns None if the message exceeds a limit."""
    if len(text) > MAX_CHARACTERS:
        return None
    clauses = clauses_of(text, grammar)
    words = " ".join(clause.words for clause in clauses)
    values = list(dict.fromkeys(value for clause in clauses for value in clause.values))
    if len(clauses) > MAX_CLAUSES or len(values) > MAX_VALUES:
        return None
    if not values and grammar.is_dismissal(words):
        return Message(words, values, short="dismissal")
    is_asked = any(clause.is_asked for clause in clauses)
    if not values and not is_asked and grammar.is_yes(words):
        return Message(words, values, short="yes")
    if not values and grammar.is_again(words) and (not is_asked or grammar.has_politeness(words)):
        return Message(words, values, short="again")
    if not values and grammar.is_filler(words):
        return Message(words, values, short="courtesy")
    if grammar.is_answer(words):
        return Message(words, values, [ParsedIntent(None, values, doubt="unclear" if is_asked else None)], "answer")
    return Message(words, values, _intents(_parts(clauses, grammar), words, grammar))


def _parts(clauses: list[MessageClause], grammar: Grammar) -> list[_ClassifiedClause]:
    parts: list[_ClassifiedClause] = []
    for clause in clauses:
        part = _part(clause, grammar)
        if part.role == "unknown" and parts and clause.continues_list_of(before := parts[-1].clause):
            before.absorb(clause)
            parts[-1] = _part(before, grammar)
        else:
            parts.append(part)
    return parts


def _part(clause: MessageClause, grammar: Grammar) -> _ClassifiedClause:
    words, routes = clause.words, grammar.routes.values()
    for route in routes:
        if route.writes and route.is_commanded(words):
            return _ClassifiedClause(clause, "command", route)
    if grammar.is_filler(words):
        return _ClassifiedClause(clause, "filler")
    if not clause.is_asked and grammar.is_remark(words):
        return _ClassifiedClause(clause, "remark")
    slots = {value.slot for value in clause.values}
    for route in routes:
        takes_its_values = route.writes or not route.intent.tool or not slots or not slots.isdisjoint(route.slots)
        if takes_its_values and route.is_mentioned(words) and not route.is_ruled_out(words):
            return _ClassifiedClause(clause, "prohibition" if grammar.starts_prohibited(words) else "mention", route)
    return _ClassifiedClause(clause, "values" if slots and grammar.is_values(words) else "unknown")


def _intents(parts: list[_ClassifiedClause], words: str, grammar: Grammar) -> list[ParsedIntent]:
    intents = []
    for position, part in enumerate(parts):
        clause, route = part.clause, part.route
        if route is None:
            continue
        doubt: Doubt | None = None
        if part.role == "prohibition":
            doubt = "negated"
        elif route.writes and not (part.role == "command" and _command_holds(position, parts, grammar)):
            doubt = _doubt(words, grammar)
        if not clause.values and grammar.has_indefinite(clause.words):
            intents.append(ParsedIntent(route, [], doubt=doubt))
        else:
            values = clause.values + _values_from_context(route, position, parts)
            refers = grammar.has_reference(grammar.named_value.replace(clause.words, MARK))
            intents.append(ParsedIntent(route, values, refers, doubt))
    if any(parsed.route and (parsed.route.writes or not parsed.route.intent.tool) for parsed in intents):
        return intents
    used = {value for parsed in intents for value in parsed.values}
    spare = [part.clause for part in parts if not grammar.is_exclusion(part.clause.words)]
    left_over = [value for clause in spare for value in clause.values if value not in used]
    return [*intents, ParsedIntent(None, left_over)] if left_over else intents


def _values_from_context(route: Route, position: int, parts: list[_ClassifiedClause]) -> list[Value]:
    """Values for the slots that a clause leaves open, from the rest of the message."""
    given = {value.slot for value in parts[position].clause.values}
    before = [part.clause.values for part in reversed(parts[:position])]
    after = [part.clause.values for part in parts[position + 1 :]]
    borrowed = []
    for slot in (slot for slot in route.slots if slot not in given):
        found = [[value for value in values if value.slot == slot] for values in before + after]
        if route.writes:
            # Every candidate counts, and what only follows the command may be meant for something else.
            borrowed += [value for values in found for value in values] if any(found[:position]) else []
        else:
            borrowed += next(filter(None, found), [])
    return borrowed


def _doubt(words: str, grammar: Grammar) -> Doubt:
    if grammar.has_negation(words):
        return "negated"
    return "conditional" if grammar.has_condition(words) else "unclear"


def _command_holds(position: int, parts: list[_ClassifiedClause], grammar: Grammar) -> bool:
    """Whether a command still holds, given the other clauses of the message."""
    command = parts[position].clause
    sentence = [part for part in parts if part.clause.sentence == command.sentence]
    if command.is_asked or (sentence[-1].clause.is_asked and sentence[-1].route is None):
        up_to_it = [part for n, part in enumerate(parts) if n <= position or part.role == "filler"]
        if not any(grammar.has_politeness(part.clause.words) for part in up_to_it if part in sentence):
            return False
    first = next(n for n, part in enumerate(parts) if part.role == "command")
    if any(grammar.has_correction(part.clause.words) for part in parts[first + 1 :]):
        return False
    return all(_keeps_command(part, command, n < position, grammar) for n, part in enumerate(parts) if n != position)


def _keeps_command(part: _ClassifiedClause, command: MessageClause, comes_first: bool, grammar: Grammar) -> bool:
    """Whether another clause leaves the command in force."""
    clause, route = part.clause, part.route
    if part.role in ("filler", "remark", "command"):
        return True
    are_named = bool(command.values and clause.values) and all(value.text for value in clause.values)
    is_about_others = are_named and set(command.values).isdisjoint(clause.values)
    if part.role == "prohibition":
        # In "do not do this and do that", the "not" may cover both.
        is_apart = not comes_first or command.joiner != "and"
        return route is not None and route.is_prohibited(clause.words) and is_about_others and is_apart
    if part.role == "values":
        return comes_first and not command.values and not clause.is_asked
    if grammar.is_exclusion(clause.words):
        return is_about_others
    if grammar.has_negation(clause.words) or grammar.has_condition(clause.words):
        return False
    if route is None:
        is_reason = clause.joiner == "because" and not (comes_first or clause.values or clause.is_asked)
        return is_reason and not grammar.has_hearsay(clause.words)
    if route.writes or route.intent.tool is None or grammar.has_hearsay(clause.words):
        return False
    if comes_first and grammar.is_yes_no_question(clause.words):
        # "Is it ready? Then do it" depends on the answer.
        return is_about_others and command.joiner in ("also", "plus") and _is_plain(clause, grammar)
    # In "they check this and do that", neither half is a command.
    is_own_request = grammar.starts_as_read(clause.words) or grammar.is_yes_no_question(clause.words)
    return is_own_request and clause.joiner != "but" and _is_plain(clause, grammar)


def _is_plain(clause: MessageClause, grammar: Grammar) -> bool:
    return grammar.plain_words.issuperset(clause.words.split())


def other_tenant(message: Message, own: str | None, grammar: Grammar) -> str | None:
    """The tenant other than the caller's own that a message speaks of, if any."""
    own = own and own.casefold()
    # A name can also be the first part of a value.
    words = " ".join([message.words, *((value.text or "").replace("-", " ") for value in message.values)])
    named = [name for name, is_named in grammar.tenants.items() if is_named(words)]
    if grammar.tenant_noun(words):
        followers = [rest.split()[:1] for rest in grammar.tenant_noun.replace(message.words, "\n").split("\n")[1:]]
        known = grammar.vocabulary
        named += [word for first in followers for word in first if word.isalnum() and word not in known]
    if other := next((name for name in named if name.casefold() != own), None):
        return other
    return "*" if grammar.has_other_tenants(words) else None
