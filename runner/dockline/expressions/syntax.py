"""An expression as a tree, and a tree as text."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from dockline.text.lazy import lazy

Kind = Literal["constant", "variable", "let", "records", "field", "operator", "function", "method", "list", "map"]
# These methods name a variable, and evaluate their other arguments once for each item of their receiver.
LOOPS = {"all", "exists", "exists_one", "filter", "map", "sortBy"}
COMPARISONS = ("==", "!=", "<", "<=", ">", ">=", "in")
_LEVELS = (("?:",), ("||",), ("&&",), COMPARISONS, ("+", "-"), ("*", "/", "%"))
_PRECEDENCE = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators}
_PREFIX, _MEMBER = len(_LEVELS), len(_LEVELS) + 1


class ExpressionError(ValueError):
    """An expression that does not compile."""


@dataclass(frozen=True, eq=False)
class Term:
    """An expression or a part of one. `name` is a constant's value, or the name of what the term uses.

    A `let` has its definition as its only child, and `records` stands for `seen.NAME`. A method's first child is its
    receiver, and a map's children are its keys and values in turn.
    """

    kind: Kind
    name: Any
    children: tuple["Term", ...] = ()

    def is_operator(self, *names: str) -> bool:
        return self.kind == "operator" and self.name in names

    def is_call(self, *names: str) -> bool:
        """Whether it is an operator, a function or a method with one of these names."""
        return self.kind in ("operator", "function", "method") and self.name in names

    def is_variable(self, *names: str) -> bool:
        return self.kind == "variable" and self.name in names

    @property
    def member(self) -> tuple["Term", str] | None:
        """For `holder.name`, `holder['name']` and their optional forms: the holder and the name."""
        if self.kind == "field":
            return self.children[0], self.name
        is_access = self.is_operator("[]", "[?]", ".?") and isinstance(self.children[1].name, str)
        return (self.children[0], self.children[1].name) if is_access and self.children[1].kind == "constant" else None

    @property
    def is_calls(self) -> bool:
        """Whether it is a list of earlier calls: `calls`, or some of them."""
        keeps_items = self.kind == "let" or self.is_call("filter", "sortBy", "reverse")
        return self.children[0].is_calls if keeps_items else self.is_variable("calls")

    @property
    def loop_variable(self) -> str | None:
        is_loop = self.is_call(*LOOPS) and len(self.children) > 2
        return self.children[1].name if is_loop else None

    @lazy
    def variables(self) -> frozenset[str]:
        """The variables that it needs from outside, also through `let`."""
        if self.kind == "variable":
            return frozenset([self.name])
        if name := self.loop_variable:
            inside = frozenset().union(*(child.variables for child in self.children[2:]))
            return self.children[0].variables | (inside - {name})
        return frozenset().union(*(child.variables for child in self.children))

    def parts(self) -> Iterator["Term"]:
        """The term and all that it is made of, also through `let`, each once."""
        pending, met = [self], {self}
        while pending:
            yield (term := pending.pop())
            pending += [child for child in term.children if child not in met]
            met.update(term.children)

    @lazy
    def lets(self) -> dict[str, "Term"]:
        return {part.name: part for part in self.parts() if part.kind == "let"}

    @lazy
    def text(self) -> str:
        """The term in CEL, with only the brackets that it needs."""
        name, texts = self.name, [child.text for child in self.children]
        match self.kind:
            case "constant":
                return json.dumps(name, ensure_ascii=False)
            case "variable" | "let":
                return str(name)
            case "records":
                return f"seen.{name}"
            case "field":
                return f"{self._operand(0, _MEMBER)}.{name}"
            case "function":
                return f"{name}({', '.join(texts)})"
            case "method":
                return f"{self._operand(0, _MEMBER)}.{name}({', '.join(texts[1:])})"
            case "list":
                return f"[{', '.join(texts)}]"
            case "map":
                return "{" + ", ".join(map("{}: {}".format, texts[::2], texts[1::2])) + "}"
            case "operator":
                return self._operator_text()

    def _operator_text(self) -> str:
        if self.name in ("[]", "[?]"):
            return f"{self._operand(0, _MEMBER)}{self.name[:-1]}{self.children[1].text}]"
        if self.name == ".?":
            return f"{self._operand(0, _MEMBER)}.?{self.children[1].name}"
        if len(self.children) == 1:
            return f"{self.name}{self._operand(0, _MEMBER)}"
        if self.name == "?:":
            return f"{self._operand(0, 1)} ? {self._operand(1, 1)} : {self.children[2].text}"
        return f"{self._operand(0, self._level)} {self.name} {self._operand(1, self._level + 1)}"

    @property
    def _level(self) -> int:
        if self.kind != "operator":
            return _PREFIX if self.kind == "constant" and self.text.startswith("-") else _MEMBER
        return _PREFIX if len(self.children) == 1 else _PRECEDENCE.get(self.name, _MEMBER)

    def _operand(self, position: int, level: int) -> str:
        child = self.children[position]
        return child.text if child._level >= level else f"({child.text})"


def constant(value: Any) -> Term:
    return Term("constant", value)
