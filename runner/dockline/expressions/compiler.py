"""Turns what a policy says into terms, in which each `let` and each kind of record is resolved."""

import re
from collections.abc import Collection, Mapping

from dockline.expressions import engine
from dockline.expressions.functions import CannotEvaluate, apply
from dockline.expressions.parser import parse
from dockline.expressions.syntax import ExpressionError, Term, constant
from dockline.text.values import quote

MAX_LET_DEPTH = 16


class UnknownRecords(ExpressionError):
    def __init__(self, name: str) -> None:
        self.name = name


class BrokenLet(ExpressionError):
    """The expression uses a `let` that does not compile, whose own error is reported at its own line."""


class Compiler:
    """Compiles expressions that share the names of some `records`, and some `lets`. It raises ExpressionError."""

    def __init__(self, records: Collection[str], lets: Mapping[str, str]) -> None:
        self._records, self._texts = records, lets
        self._lets: dict[str, Term] = {}
        self._depths: dict[str, int] = {}
        self._open: list[str] = []

    def condition(self, text: str) -> Term:
        return self._compile(text, is_condition=True)

    def let(self, name: str) -> Term:
        if name not in self._lets:
            self._open.append(name)
            try:
                term = self._compile(self._texts[name], is_condition=False)
            finally:
                self._open.pop()
            self._depths[name] = 1 + max((self._depths[used] for used in term.lets), default=0)
            self._check_depth(self._depths[name])
            # Another name for `seen.NAME` must not copy every record.
            self._lets[name] = term if term.kind == "records" else Term("let", name, (term,))
        return self._lets[name]

    def _check_depth(self, depth: int) -> None:
        if depth > MAX_LET_DEPTH:
            raise _AmongLets(f"builds on more than {MAX_LET_DEPTH} other lets in a row")

    def _used_let(self, name: str) -> Term:
        if name in self._open:
            raise _AmongLets(f"depends on itself: {' -> '.join([*self._open, name])}")
        self._check_depth(len(self._open))
        try:
            return self.let(name)
        except ExpressionError as error:
            raise error if isinstance(error, _AmongLets) and self._open else BrokenLet() from None

    def _compile(self, text: str, *, is_condition: bool) -> Term:
        engine.check(text, self._texts, is_condition=is_condition)
        term = self._resolved(parse(text), frozenset())
        _check_constants(term)
        try:
            engine.program(term)
        except RuntimeError:
            raise ExpressionError('is nested too deeply; name a part of it under "let"') from None
        return term

    def _resolved(self, term: Term, in_loops: frozenset[str]) -> Term:
        if term.kind == "variable" and term.name not in in_loops:
            if term.name == "seen":
                raise ExpressionError('uses "seen" alone; name the records, as in seen.order[args.order_id]')
            return self._used_let(term.name) if term.name in self._texts else term
        if (access := term.member) and access[0].is_variable("seen"):
            if access[1] not in self._records:
                raise UnknownRecords(access[1])
            return Term("records", access[1])
        variable = term.loop_variable
        if variable in engine.VARIABLES:
            raise ExpressionError(f"gives a loop's variable the name {quote(variable)}, which is taken")
        inner = in_loops | {variable} if variable else in_loops
        children = tuple(self._resolved(child, inner if n else in_loops) for n, child in enumerate(term.children))
        if term.is_call("has") and children[0].kind == "records":
            raise ExpressionError(f"asks has({children[0].text}); write KEY in {children[0].text}, or take its size")
        return Term(term.kind, term.name, children)


class _AmongLets(ExpressionError):
    """An error that lies in how several `let`s use each other, and so belongs to each of them."""


def _check_constants(term: Term) -> None:
    """A wrong regex, time or duration is a mistake in the policy, which must not wait for a trace that needs it."""
    for part in term.parts():
        if part.is_operator("-") and re.fullmatch(r"\d{4} - \d\d? - \d\d?", part.text):
            raise ExpressionError("has a date without quotes, which is a subtraction; write timestamp('2025-01-31')")
        if part.is_call("matches", "timestamp", "duration") and (text := part.children[-1]).kind == "constant":
            trial = Term("method", "matches", (constant(""), text)) if part.name == "matches" else part
            if part.name == "matches" and "\b" in str(text.name):
                raise ExpressionError(rf"has a backspace in the regex {text.text}; write r'\b' for a word boundary")
            try:
                engine.run(trial, {}, apply)
            except CannotEvaluate as error:
                raise ExpressionError(f"cannot use {text.text}: {error}") from None
