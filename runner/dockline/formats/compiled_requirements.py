"""Compiles a policy's `let` and `require`, and finds the mistakes in them."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from dockline.expressions.compiler import BrokenLet, Compiler, UnknownRecords
from dockline.expressions.engine import VARIABLES
from dockline.expressions.names import used_names
from dockline.expressions.syntax import ExpressionError, Term
from dockline.formats.errors import FieldError, InputError, unknown_name_message
from dockline.formats.identity import Identity
from dockline.formats.policy import Policy
from dockline.formats.requirements import Requirement
from dockline.formats.schema_typos import declared_names
from dockline.text.values import JsonPath, format_path, quote

_IDENTIFIER = re.compile(r"[A-Za-z]\w*", re.ASCII)
_CEL_WORDS = "true false null in int uint double bool string bytes list map type dyn math lists strings optional"
_CALL_FIELDS = ("tool", "args", "result", "step")


class CompiledRequirement(NamedTuple):
    """`condition` is true wherever `when` is false or `that` is true."""

    position: int
    clause: Requirement
    when: Term | None
    that: Term
    condition: Term

    @property
    def is_on_replies(self) -> bool:
        return "text" in self.condition.variables

    def covers(self, tool: str) -> bool:
        return not self.is_on_replies and (self.clause.tools is None or tool in self.clause.tools)


def compiled_requirements(policy: Policy) -> list[CompiledRequirement]:
    """Raises InputError, which a policy that was loaded from a file cannot."""
    compilation = _Compilation(policy)
    if compilation.errors:
        raise InputError(*(f"{format_path(error.route)}: {error.message}" for error in compilation.errors))
    return compilation.requirements


def requirement_errors(policy: Policy) -> list[FieldError]:
    return _Compilation(policy).errors


def _is_constant(term: Term) -> bool:
    return not any(part.kind == "records" or part.is_variable(*VARIABLES) for part in term.parts())


class _Compilation:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.requirements: list[CompiledRequirement] = []
        self.errors = list(self._name_errors())
        if self.errors:
            return
        compiler = Compiler(policy.records, policy.let)
        for name in policy.let:
            self._term(("let", name), compiler.let, name)
        for position, clause in enumerate(policy.require):
            at = ("require", position)
            when = self._term((*at, "when"), compiler.condition, clause.when) if clause.when else None
            that = self._term((*at, "that"), compiler.condition, clause.that)
            if that and (when or not clause.when):
                condition = Term("operator", "||", (Term("operator", "!", (when,)), that)) if when else that
                self.requirements.append(CompiledRequirement(position, clause, when, that, condition))
                self.errors += self._clause_errors(at, self.requirements[-1])

    def _name_errors(self) -> Iterator[FieldError]:
        for key, names in (("records", self._policy.records), ("let", self._policy.let)):
            for name in names:
                if not _IDENTIFIER.fullmatch(name):
                    yield FieldError((key, name), "needs a name of letters, digits and _ that starts with a letter")
                elif key == "let" and name in (*VARIABLES, *_CEL_WORDS.split()):
                    yield FieldError((key, name), f"{quote(name)} already means something in an expression")
        taken = [clause.name for clause in self._policy.require]
        for position, name in enumerate(taken):
            if name in taken[:position]:
                yield FieldError(("require", position, "name"), f"another clause is named {quote(name)} too")

    def _term(self, at: JsonPath, compile_it: Callable[[str], Term], text: str) -> Term | None:
        try:
            term = compile_it(text)
        except BrokenLet:
            return None
        except UnknownRecords as error:
            message = unknown_name_message("kind of record", error.name, self._policy.records)
            self.errors.append(FieldError(at, message if self._policy.records else f'{message}; add it to "records"'))
            return None
        except ExpressionError as error:
            self.errors.append(FieldError(at, str(error)))
            return None
        known = {"call": _CALL_FIELDS, "identity": tuple(Identity.model_fields)}
        known |= {"tool": tuple(self._policy.tools)} if self._policy.unlisted_tools == "deny" else {}
        for kind, name in dict.fromkeys(used_names(term.children[0] if at[0] == "let" and term.children else term)):
            if name not in known.get(kind, [name]):
                what = kind if kind == "tool" else f"field of {'a call' if kind == 'call' else 'the identity'}"
                self.errors.append(FieldError(at, unknown_name_message(what, name, known[kind])))
        return term

    def _clause_errors(self, at: JsonPath, requirement: CompiledRequirement) -> Iterator[FieldError]:
        _, clause, when, that, condition = requirement
        if requirement.is_on_replies and (clause.tools or not condition.variables.isdisjoint(("args", "tool"))):
            yield FieldError(at, 'uses "text", so it checks replies, which have no "tools", "tool" or "args"')
        for key, term, allowed in (("when", when, "true"), ("that", that, "false")):
            if term and term.text != allowed and _is_constant(term):
                yield FieldError((*at, key), "uses nothing from the trace, so it checks nothing")
        schemas = [tool.arguments_schema if (tool := self._policy.tools.get(n)) else None for n in clause.tools or ()]
        declared = list(map(declared_names, schemas))
        if declared and None not in declared:
            arguments = [name for names in declared for name in names or ()]
            # A `let` may serve several tools, with a branch for each.
            for kind, name in dict.fromkeys(used_names(condition)):
                if kind == "args" and name not in arguments:
                    yield FieldError((*at, "that"), unknown_name_message("argument", name, arguments))
        for outcome, position, example in clause.examples.each() if clause.examples else ():
            where = (*at, "examples", outcome, position)
            if example.tool and not requirement.covers(example.tool):
                yield FieldError((*where, "tool"), f"the clause does not apply to {quote(example.tool)}")
            for name in example.seen.keys() - self._policy.records.keys():
                message = unknown_name_message("kind of record", name, self._policy.records)
                yield FieldError((*where, "seen", name), message)
