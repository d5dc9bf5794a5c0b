"""Finds the names in an expression that a typo could make wrong without any error from CEL."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from dockline.expressions.syntax import Term


class UsedName(NamedTuple):
    """`kind` says what is named: a tool, or a field of the arguments, of an earlier call or of the caller."""

    kind: Literal["tool", "args", "call", "identity"]
    name: str


def used_names(term: Term, calls: frozenset[str] = frozenset()) -> Iterator[UsedName]:
    """`calls` are the loop variables that stand for an earlier call. A `let` is not entered."""
    if access := term.member:
        holder, name = access
        if holder.is_variable("args", "identity"):
            yield UsedName(holder.name, name)
        elif holder.is_variable(*calls):
            yield UsedName("call", name)
    if term.is_operator("==", "!=", "in"):
        for side, other in (term.children, term.children[::-1]):
            if _is_tool(side, calls):
                options = other.children if other.kind == "list" else [other]
                yield from (UsedName("tool", str(each.name)) for each in options if each.kind == "constant")
    inner = calls
    if variable := term.loop_variable:
        inner = calls | {variable} if term.children[0].is_calls else calls - {variable}
    for position, child in enumerate(() if term.kind == "let" else term.children):
        yield from used_names(child, inner if position else calls)


def _is_tool(term: Term, calls: frozenset[str]) -> bool:
    access = term.member
    return term.is_variable("tool") or bool(access and access[0].is_variable(*calls) and access[1] == "tool")
