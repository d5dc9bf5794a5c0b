"""Renames the tools, roles, tenants, arguments and fields that a policy's CEL expressions name."""

import re
from contextlib import suppress
from dataclasses import replace

from dockline.expressions.parser import parse
from dockline.expressions.syntax import Term, constant
from dockline.formats.compiled_requirements import compiled_requirements
from dockline.formats.policy import Policy
from dockline.gate.loosening.renames.renamer import Kind, Place
from dockline.text.patterns import matches

_HOLDERS: dict[str, Kind] = {"tool": "tool", "roles": "role", "args": "argument"}
_OWN_FIELDS = (*_HOLDERS, "result", "step")


def with_renamed_expressions(policy: Policy, place: Place) -> Policy:
    """The policy must compile."""
    clauses, rewriter = compiled_requirements(policy), _Rewriter()

    def scope(lists: list[list[str] | None]) -> Place:
        tools = (place.renamed("tool", tool) for each in lists for tool in each or ())
        return place.of_tools(None if None in lists else tools)

    def rewritten() -> Policy:
        users = {name: [each.clause.tools for each in clauses if name in each.condition.lets] for name in policy.let}
        let = {name: rewriter.text(text, scope(users[name]).at(name, "let")) for name, text in policy.let.items()}
        require = []
        for clause in policy.require:
            own = scope([clause.tools]).at(clause.name, "require")
            texts = {key: rewriter.text(text, own) for key in ("when", "that") if (text := getattr(clause, key))}
            require.append(clause.model_copy(update=texts))
        return policy.model_copy(update={"let": let, "require": require})

    # The first pass finds out which kinds of name one expression hands to another.
    rewritten()
    return rewritten()


def _held_by(term: Term) -> Kind | None:
    """The kind of name that a term such as `tool`, `call.args` or `identity.roles` gives."""
    if access := term.member:
        return _HOLDERS.get(access[1]) if access[0].kind == "variable" and access[0].name != "args" else None
    return _HOLDERS.get(term.name) if term.is_variable("tool", "args") else None


def _is_text(term: Term) -> bool:
    return term.kind == "constant" and isinstance(term.name, str)


def _tells_apart(part: str, old: str, new: str) -> bool:
    """Whether `startsWith`, `endsWith`, `contains` or `matches` could answer differently for the two names."""
    with suppress(ValueError, re.error):
        if matches(part, old) != matches(part, new):
            return True
    return any(test(old, part) != test(new, part) for test in (str.startswith, str.endswith, str.__contains__))


class _Rewriter:
    def __init__(self) -> None:
        # Kinds that are used other than in a plain comparison, so that any string may be such a name.
        self._indirect: set[Kind] = set()
        self._called: list[str] = []

    def text(self, text: str, place: Place) -> str:
        term = parse(text)
        tools = (part for each in term.parts() if "tool" in map(_held_by, each.children) for part in each.parts())
        self._called = [place.renamed("tool", part.name) for part in tools if _is_text(part)]
        renamed = self._term(term, place).text
        return text if renamed == term.text else renamed

    def _term(self, term: Term, place: Place) -> Term:
        if kind := _held_by(term):
            self._indirect.add(kind)
            return term
        if access := term.member:
            holder, name = access
            name = self._member(holder, name, place)
            holder = holder if _held_by(holder) else self._term(holder, place)
            is_field = term.kind == "field"
            return Term("field", name, (holder,)) if is_field else replace(term, children=(holder, constant(name)))
        if term.is_operator("==", "!=", "in") and (compared := self._comparison(term, place)):
            return compared
        if _is_text(term):
            return constant(self._any_name(term.name, place))
        return replace(term, children=tuple(self._term(child, place) for child in term.children))

    def _member(self, holder: Term, name: str, place: Place) -> str:
        if _held_by(holder) == "argument":
            return (place if holder.kind == "variable" else place.of_tools(self._called or None)).argument(name)
        if holder.is_variable("seen", "identity") or name in _OWN_FIELDS:
            return name
        renamed = place.name("field", name)
        return place.of_tools(None).argument(name) if renamed == name and "argument" in self._indirect else renamed

    def _comparison(self, term: Term, place: Place) -> Term | None:
        """Renames the strings that are compared with a name or with data. None if it is no such comparison."""
        for order in (1, -1):
            side, other = term.children[::order]
            options, kind = other.children if other.kind == "list" else (other,), _held_by(side)
            if not all(map(_is_text, options)) or not (kind or side.member):
                continue
            is_key = term.name == "in" and order == -1 and kind in (None, "argument")
            texts = (place.renamed("tenant", each.name) for each in options)
            if is_key:
                texts = (self._member(side, each, place) for each in texts)
            elif kind:
                texts = (place.name(kind, each.name) for each in options)
            names = tuple(map(constant, texts))
            other = replace(other, children=names) if other.kind == "list" else names[0]
            return replace(term, children=(side if kind else self._term(side, place), other)[::order])
        return None

    def _any_name(self, text: str, place: Place) -> str:
        renames = {old: new for old, new in place.renamer.renames.items() if old.kind in (*self._indirect, "tenant")}
        if named := [old for old in renames if old.text == text]:
            return place.of_tools(None).argument(text) if named[0].kind == "argument" else renames[named[0]]
        by_part = (old for old, new in renames.items() if _tells_apart(text, old.text, new))
        place.renamer.unclear.update(old for old in by_part if old.kind in self._indirect)
        return text
