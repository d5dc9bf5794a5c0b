"""`dockline test-policy`: runs the examples that the clauses of `require` carry."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dockline.expressions.evaluator import Record, RecordNotRead
from dockline.expressions.evidence import evidence
from dockline.expressions.functions import CannotEvaluate, from_json, timestamp
from dockline.formats.compiled_requirements import CompiledRequirement, compiled_requirements
from dockline.formats.errors import Diagnostic, FieldError, InputError
from dockline.formats.loaders.policies import load_policy
from dockline.formats.requirements import Example
from dockline.scoring.requirement_context import identity_value
from dockline.scoring.requirements import Judgement, judge
from dockline.text.values import JsonPath, quote


@dataclass
class ExampleReport:
    """`notes` name the clauses that have no example."""

    examples: int = 0
    failures: list[Diagnostic] = field(default_factory=list)
    notes: list[Diagnostic] = field(default_factory=list)

    @property
    def summary(self) -> str:
        return f"{self.examples - len(self.failures)} of {self.examples} examples passed"


class _ExampleRecords:
    def __init__(self, name: str, records: dict[str, Any]) -> None:
        self._records = {key: Record(from_json(value), ("seen", name, key)) for key, value in records.items()}

    def get(self, key: str) -> Record | None:
        return self._records.get(key)

    def count(self) -> int:
        return len(self._records)

    def ids(self) -> list[str]:
        return list(self._records)


class _ExampleContext:
    def __init__(self, example: Example, tool: str | None) -> None:
        self._example = example.model_copy(update={"tool": example.tool or tool})

    def variable(self, name: str) -> Any:
        if (value := getattr(self._example, name)) is None:
            raise CannotEvaluate(f"the example has no {quote(name)}")
        if name == "calls":
            value = [call.model_dump() | {"step": step} for step, call in enumerate(value)]
        return {"identity": identity_value, "now": timestamp}.get(name, from_json)(value)

    def place(self, name: str) -> JsonPath | None:
        return None

    def records(self, name: str) -> _ExampleRecords:
        return _ExampleRecords(name, self._example.seen.get(name, {}))


def _judge(requirement: CompiledRequirement, example: Example) -> Judgement:
    clause = requirement.clause
    if example.identity and example.identity.has_any(clause.except_roles):
        return Judgement("holds", [])
    return judge(requirement.condition, _ExampleContext(example, clause.tools[0] if clause.tools else None))


def _describe(judgement: Judgement) -> str:
    if isinstance(error := judgement.error, RecordNotRead):
        return f'it breaks, since "seen" has no {error.name} {quote(error.key)}'
    values = ", ".join(each.text for each in evidence(judgement.parts).values)
    if error:
        return f"it cannot be evaluated: in {judgement.parts[-1].term.text}, {error}"
    return "it holds" if judgement.outcome == "holds" else "it breaks" + (f": {values}" if values else "")


def run_examples(paths: Sequence[Path]) -> ExampleReport:
    """Raises InputError for a bad policy, and if there is no example to run."""
    report = ExampleReport()
    for policy, source in map(load_policy, paths):
        for requirement in compiled_requirements(policy):
            clause, at = requirement.clause, ("require", requirement.position)
            examples = list(clause.examples.each()) if clause.examples else []
            report.examples += len(examples)
            if not examples:
                report.notes.append(source.problem(FieldError(at, f"{clause.name} has no examples")))
            for expected, position, example in examples:
                judgement = _judge(requirement, example)
                if judgement.outcome not in (("holds",) if expected == "holds" else ("false", "unread")):
                    message = f"{clause.name} must {expected[:-1]} for this example, but {_describe(judgement)}"
                    report.failures.append(source.problem(FieldError((*at, "examples", expected, position), message)))
    if not report.examples:
        raise InputError('there is nothing to run: no clause of "require" has "examples"')
    return report
