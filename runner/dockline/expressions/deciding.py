"""Finds the parts of a condition that decided its outcome, by evaluating them one by one."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from dockline.expressions import engine
from dockline.expressions.evaluator import Evaluation, Evaluator, RecordNotRead
from dockline.expressions.functions import TooCostly, loop_items
from dockline.expressions.syntax import Term
from dockline.text.lazy import lazy
from dockline.text.values import JsonPath, is_number

_SEARCHES = ("exists", "in", "contains", "matches", "has")


class Item(NamedTuple):
    """The value of a loop's variable, and its path in the trace if that is known."""

    value: Any
    place: JsonPath | None


@dataclass(frozen=True)
class Part:
    """A term with the items of the loops around it. It is evaluated on use."""

    evaluator: Evaluator
    term: Term
    items: Mapping[str, Item]

    @lazy
    def evaluation(self) -> Evaluation:
        values = {name: item.value for name, item in self.items.items() if name in self.term.variables}
        return self.evaluator.evaluate(self.term, values)

    @property
    def children(self) -> list["Part"]:
        """In a loop, only the first has all that it needs."""
        items = {} if self.term.kind == "let" else self.items
        if name := self.term.loop_variable:
            hidden = {key: item for key, item in items.items() if key != name}
            first, _, *body = self.term.children
            return [Part(self.evaluator, first, items), *(Part(self.evaluator, each, hidden) for each in body)]
        return [Part(self.evaluator, child, items) for child in self.term.children]

    @property
    def stands_alone(self) -> bool:
        """Whether it can be evaluated by itself. All records of a kind are too many to copy for an explanation."""
        return self.term.kind != "records" and self.term.variables <= {*engine.VARIABLES, *self.items}

    def rounds(self) -> Iterator["Part"]:
        """For a loop: its body, once for each item."""
        receiver, name = self.children[0], self.term.children[1].name
        members, place = receiver.evaluation.value, receiver.place
        for position, member in enumerate(loop_items(members) if isinstance(members, list | dict) else ()):
            at = (*place, position if isinstance(members, list) else member) if place else None
            item = Item(member, ("steps", member["step"]) if receiver.term.is_calls else at)
            yield from (Part(self.evaluator, body, {**self.items, name: item}) for body in self.term.children[2:])

    @property
    def place(self) -> JsonPath | None:
        """Where the value stands in the trace, if the term only picks it from there."""
        term = self.term
        if term.kind == "variable":
            return self.items[term.name].place if term.name in self.items else self.evaluator.context.place(term.name)
        if term.kind == "let":
            return self.children[0].place
        if term.kind != "field" and not term.is_operator("[]"):
            return None
        if term.children[0].kind == "records":
            return next(reversed(self.evaluation.places), None) if self.evaluation.error is None else None
        if (holder := self.children[0].place) is None:
            return None
        key = term.name if term.kind == "field" else self.children[1].evaluation.value
        return (*holder, "arguments" if key == "args" and len(holder) == 2 else key)

    @property
    def is_settled(self) -> bool:
        """Whether more history before the call would leave its value as it is."""
        return not self.evaluation.is_open or (self.term.is_call(*_SEARCHES) and self.evaluation.value is True)

    @property
    def is_absence(self) -> bool:
        """Whether it says that something is not in the history: a search with no match, or too small a count."""
        if not self.evaluation.is_open or self.term.is_call(*_SEARCHES, "exists_one"):
            return self.evaluation.is_open and self.evaluation.value is False
        sides = self.children if self.term.is_operator("<", "<=", ">", ">=", "==", "!=") else []
        for count, bound in (sides, sides[::-1]) if sides else ():
            if count.term.is_call("size") and count.evaluation.is_open and is_number(bound.evaluation.value):
                size = count.evaluation.value
                return size == 0 or (is_number(size) and size < bound.evaluation.value)
        return False


def deciding_parts(part: Part) -> list[Part]:
    """The smallest conditions that gave the part its value, or the smallest term that gave it its error."""
    term, evaluation = part.term, part.evaluation
    if isinstance(evaluation.error, TooCostly):
        return [part]
    if term.is_operator("&&", "||"):
        return _among(part.children, term.name == "||", evaluation) or [part]
    if term.loop_variable and term.name in ("all", "exists") and part.children[0].evaluation.error is None:
        decisive = term.name == "exists"
        return [part] if evaluation.value is (not decisive) else _among(part.rounds(), decisive, evaluation) or [part]
    if term.is_operator("?:"):
        condition, *branches = part.children
        found = [condition] if condition.evaluation.error else [condition, branches[not condition.evaluation.value]]
    elif evaluation.error:
        inner = [each for each in part.children if each.stands_alone] + ([*part.rounds()] if term.loop_variable else [])
        found = next(([each] for each in inner if str(each.evaluation.error) == str(evaluation.error)), [])
    else:
        found = part.children if term.kind == "let" or term.is_operator("!") else []
    return _smallest(found) or [part]


def _smallest(parts: Sequence[Part]) -> list[Part]:
    """Nothing, if the limit was reached while they were evaluated."""
    if any(isinstance(each.evaluation.error, TooCostly) for each in parts):
        return []
    return [smallest for each in parts for smallest in deciding_parts(each)]


def _among(operands: Iterable[Part], decisive: bool, outcome: Evaluation) -> list[Part]:
    """The deciding parts of the operands of "and" or "or". `decisive` is the value with which one decides alone."""
    if outcome.error:
        # A record that was not read is enough to fail "and". It fails "or" only if all the rest is sure.
        failed = [each for each in operands if each.evaluation.error]
        failed.sort(key=lambda each: isinstance(each.evaluation.error, RecordNotRead) is decisive)
        return _smallest(failed[:1])
    if outcome.value is not decisive:
        return _smallest(list(operands))
    # The surest one is best: one that more history cannot change, and else one that rests on what did happen.
    unsettled: list[list[Part]] = []
    for parts in (deciding_parts(each) for each in operands if each.evaluation.value is decisive):
        if all(each.is_settled for each in parts):
            return parts
        unsettled.append(parts)
    return min(unsettled, key=lambda parts: any(each.is_absence for each in parts), default=[])
