"""Says what loosens a policy's `require`. Clauses are compared by meaning, so renaming and tightening are free."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from dockline.expressions.implication import Meanings
from dockline.expressions.syntax import Term, constant
from dockline.formats.compiled_requirements import CompiledRequirement, compiled_requirements
from dockline.formats.policy import Policy
from dockline.gate.loosening import walk as w
from dockline.gate.loosening.walk import FieldChange, FieldPair


def requirement_loosenings(pair: FieldPair) -> Iterator[FieldChange]:
    """`pair` holds the two policies. A changed `let` or kind of record is one change, however many clauses use it."""
    comparison = _Comparison(pair)
    changes = [change for old in compiled_requirements(pair.before) for change in comparison.of(old)]
    yield from {change.key: change for change in changes}.values()


class _Comparison:
    def __init__(self, pair: FieldPair) -> None:
        self._pair = pair
        self._meanings = Meanings()
        # A clause for a tool that can no longer be called is not missed.
        self._removed = pair.before.tools.keys() - pair.after.tools if pair.after.unlisted_tools == "deny" else set()
        self._successors = compiled_requirements(pair.after)

    def of(self, old: CompiledRequirement) -> list[FieldChange]:
        tools = [tool for tool in old.clause.tools or () if tool not in self._removed]
        if old.clause.tools and not tools:
            return []
        as_strict = [new for new in self._successors if not any(self._changes(old, new))]
        if any(new.clause.tools is None for new in as_strict):
            return []
        if tools and all(any(new.covers(tool) for new in as_strict) for tool in tools):
            return []
        for new in self._successors:
            if new.clause.name == old.clause.name:
                narrowed = self._clauses(old, new).inside("tools", tools or None, new.clause.tools)
                lost = w.none_dropped(narrowed) if tools else w.any_change(narrowed)
                return [*self._changes(old, new), *(lost if new.clause.tools else ())]
        return [replace(self._clauses(old, old), after=None, path=("require",)).loosened("was dropped")]

    def _clauses(self, old: CompiledRequirement, new: CompiledRequirement) -> FieldPair:
        paths = ("require", old.clause.name), ("require", new.position), ("require", old.position)
        before, after = (each.clause.model_copy(update={"examples": None}) for each in (old, new))
        return FieldPair(before, after, self._pair.table, *paths)

    def _changes(self, old: CompiledRequirement, new: CompiledRequirement) -> Iterator[FieldChange]:
        """How the new clause may pass more, whatever its tools."""
        clauses = self._clauses(old, new)
        yield from w.fields(clauses)
        for key, before, after in (("when", old.when, new.when), ("that", old.that, new.that)):
            before, after = before or constant(True), after or constant(True)
            was, now = self._meaning(before, self._pair.before), self._meaning(after, self._pair.after)
            # A clause demands more if its `that` does, and if its `when` demands less.
            is_kept = self._meanings.implies(now, was) if key == "that" else self._meanings.implies(was, now)
            is_kept |= key == "when" and new.when is None
            if is_kept and old.is_on_replies == new.is_on_replies:
                continue
            if before.text == after.text and (definitions := list(self._changed_definitions(before))):
                yield from definitions
            elif before.text != after.text or not is_kept:
                # Findings stand at `that`, also where `when` has changed.
                changed = clauses.inside(key, getattr(old.clause, key), getattr(new.clause, key))
                yield replace(changed, old_path=clauses.old_path).loosened("may now pass more")

    def _meaning(self, term: Term, policy: Policy) -> int:
        return self._meanings.of(term, lambda name: self._kind(policy, name))

    def _kind(self, policy: Policy, name: str) -> Any:
        kind = policy.records[name]
        tools = kind.tools and sorted(set(kind.tools) - self._removed)
        return [kind.key, kind.key_argument, tools, sorted(kind.fields)]

    def _changed_definitions(self, term: Term) -> Iterator[FieldChange]:
        """The `let`s and kinds of record behind an expression whose own text is as it was."""
        old, new = self._pair.before, self._pair.after
        lets = [name for name in old.let if old.let[name].split() != new.let.get(name, "").split()]
        kinds = [name for name in old.records.keys() & new.records if self._kind(old, name) != self._kind(new, name)]
        used = {(part.kind, part.name) for part in term.parts() if part.kind in ("let", "records")}
        for key, names in (("let", lets), ("records", sorted(kinds))):
            before, after = getattr(old, key), getattr(new, key)
            for name in (name for name in names if (key, name) in used):
                changed = self._pair.inside(key, None, None).inside(name, before[name], after.get(name))
                yield changed.loosened("changed, so the clauses that use it may pass more")
