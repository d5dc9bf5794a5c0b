"""Evaluates terms on one call or reply, within a limit, and notes which parts of the trace they read."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from dockline.expressions import engine
from dockline.expressions.functions import MAX_VALUES, CannotEvaluate, TooCostly, apply, size_of, type_of
from dockline.expressions.syntax import Term
from dockline.text.values import JsonPath, as_text, is_number

_HISTORY = ("calls", "said")


class Record(NamedTuple):
    """`place` is the record's path in the trace."""

    value: Any
    place: JsonPath


class Records(Protocol):
    """The records of one kind that had been read at some moment."""

    def get(self, key: str) -> Record | None: ...

    def count(self) -> int: ...

    def ids(self) -> list[str]: ...


class Context(Protocol):
    """What an expression sees at one call or reply. `variable` raises CannotEvaluate for one that has no value."""

    def variable(self, name: str) -> Any: ...

    def place(self, name: str) -> JsonPath | None:
        """Where the variable's value stands in the trace, if it does."""

    def records(self, name: str) -> Records: ...


class RecordNotRead(CannotEvaluate):
    def __init__(self, name: str, key: Any) -> None:
        super().__init__("the record was not read")
        self.name, self.key = name, key


@dataclass
class Evaluation:
    """A term's value or error.

    `places` are the records that it looked up. `is_open` says that more history could change it: it missed a record,
    or used all calls, all that was said, or all records of a kind.
    """

    value: Any = None
    error: CannotEvaluate | None = None
    places: dict[JsonPath, None] = field(default_factory=dict)
    is_open: bool = False


class Evaluator:
    """Its evaluations share the values of `let`, and one limit of `MAX_VALUES`."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self._lets: dict[Term, Evaluation] = {}
        self._variable_sizes: dict[str, int] = {}
        self._room = MAX_VALUES

    def evaluate(self, term: Term, items: Mapping[str, Any] | None = None) -> Evaluation:
        """`items` holds the variables of the loops around the term."""
        evaluation = Evaluation()

        def answer(question: str, operands: list[Any]) -> Any:
            self._spend(size_of(operands))
            if question == "variable":
                return self._variable(evaluation, operands[0])
            if question == "let":
                value = self._let(evaluation, term.lets[operands[0]])
            elif question in engine.RECORD_QUESTIONS:
                value = self._look_up(evaluation, question, *operands)
            else:
                value = apply(question, operands)
            self._spend(size_of([value]))
            return value

        try:
            evaluation.value = engine.run(term, items or {}, answer)
        except CannotEvaluate as error:
            evaluation.error = error
        return evaluation

    def _spend(self, size: int) -> None:
        self._room -= size
        if self._room < 0:
            raise TooCostly

    def _variable(self, evaluation: Evaluation, name: str) -> Any:
        evaluation.is_open |= name in _HISTORY
        value = self.context.variable(name)
        if name not in self._variable_sizes:
            self._variable_sizes[name] = size_of([value])
        self._spend(self._variable_sizes[name])
        return value

    def _let(self, evaluation: Evaluation, let: Term) -> Any:
        if let not in self._lets:
            self._lets[let] = self.evaluate(let.children[0])
        inner = self._lets[let]
        evaluation.places.update(inner.places)
        evaluation.is_open |= inner.is_open
        if inner.error:
            raise inner.error
        return inner.value

    def _look_up(self, evaluation: Evaluation, question: str, name: str, key: Any = None) -> Any:
        records = self.context.records(name)
        if question in ("records", "record_ids", "record_count"):
            evaluation.is_open = True
            if question == "records":
                return {key: record.value for key in records.ids() if (record := records.get(key))}
            return sorted(records.ids()) if question == "record_ids" else records.count()
        if not isinstance(key, str) and not is_number(key):
            raise CannotEvaluate(f"a record's key must be a string or a number, and this is {type_of(key)}")
        if (record := records.get(as_text(key))) is None:
            evaluation.is_open = True
            if question == "record":
                raise RecordNotRead(name, key)
            return False if question == "has_record" else []
        # It goes last, where `Part.place` looks for it.
        evaluation.places.pop(record.place, None)
        evaluation.places[record.place] = None
        return {"record": record.value, "has_record": True, "optional_record": [record.value]}[question]
