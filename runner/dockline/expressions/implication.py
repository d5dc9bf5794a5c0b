"""Says whether one condition surely demands all that another does. Where it cannot tell, the answer is no."""

from collections.abc import Callable
from typing import Any

from dockline.expressions.syntax import Term
from dockline.text.values import canonical, is_number

_MIRRORED = {">": "<", ">=": "<="}
# A term's kind, its name, and the numbers of its children's meanings.
_Shape = tuple[str, Any, tuple[int, ...]]


class Meanings:
    """Numbers the meanings of terms. Layout, and the names of `let`s, records and loop variables, do not count."""

    def __init__(self) -> None:
        self._numbers: dict[_Shape, int] = {}
        self._shapes: list[_Shape] = []
        self._lets: dict[Term, int] = {}
        self._implied: dict[tuple[int, int], bool] = {}

    def of(self, term: Term, definition: Callable[[str], Any], loops: tuple[str, ...] = ()) -> int:
        """`definition` gives what a kind of record is, as a JSON value."""
        if term.kind == "let":
            if term not in self._lets:
                self._lets[term] = self.of(term.children[0], definition)
            return self._lets[term]
        inner = (term.loop_variable, *loops) if term.loop_variable else loops
        children = tuple(self.of(child, definition, inner if n else loops) for n, child in enumerate(term.children))
        name = definition(term.name) if term.kind == "records" else term.name
        if term.is_variable(*loops):
            name = loops.index(name)
        elif term.is_operator(*_MIRRORED):
            name, children = _MIRRORED[name], children[::-1]
        elif term.is_operator("==", "!="):
            children = tuple(sorted(children))
        shape = term.kind, canonical(name), children
        if shape not in self._numbers:
            self._numbers[shape] = len(self._shapes)
            self._shapes.append(shape)
        return self._numbers[shape]

    def implies(self, strict: int, loose: int) -> bool:
        if (strict, loose) not in self._implied:
            self._implied[strict, loose] = strict == loose or self._implies(strict, loose)
        return self._implied[strict, loose]

    def _implies(self, strict: int, loose: int) -> bool:
        (ours, own), (theirs, other) = self._operation(strict), self._operation(loose)
        if theirs == "&&":
            return all(self.implies(strict, each) for each in other)
        if ours == "||":
            return all(self.implies(each, loose) for each in own)
        if ours == "&&" and any(self.implies(each, loose) for each in own):
            return True
        if theirs == "||":
            return any(self.implies(strict, each) for each in other)
        if ours == theirs == "!":
            return self.implies(other[0], own[0])
        if ours == theirs == "in" and own[0] == other[0]:
            (kind, _, members), (other_kind, _, more) = self._shapes[own[1]], self._shapes[other[1]]
            return kind == other_kind == "list" and set(members) <= set(more)
        if {ours, theirs} <= {"<", "<="}:
            is_within = self._is_at_most(other[0], own[0]) and self._is_at_most(own[1], other[1])
            return is_within and (ours, theirs) != ("<=", "<")
        return False

    def _operation(self, meaning: int) -> tuple[str | None, tuple[int, ...]]:
        kind, name, children = self._shapes[meaning]
        return name if kind == "operator" else None, children

    def _is_at_most(self, low: int, high: int) -> bool:
        bounds = [name for kind, name, _ in (self._shapes[low], self._shapes[high]) if kind == "constant"]
        return low == high or (len(bounds) == 2 and all(map(is_number, bounds)) and bounds[0] <= bounds[1])
