"""The records in a trace's successful results, indexed by id and by step, so that a lookup needs no search."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from typing import Any

from dockline.expressions.evaluator import Record
from dockline.expressions.functions import from_json
from dockline.formats.requirements import RecordKind
from dockline.scoring.trace_view import Payload, ToolCall, ToolOutput, TraceView
from dockline.text.field_names import field_names
from dockline.text.repr_fields import python_literal
from dockline.text.values import JsonPath, as_text, is_number, unwrap


def parsed(value: Any) -> Any:
    """Arguments or a result as data, also if they were written as JSON text or printed by Python."""
    value = unwrap(value)
    return literal if isinstance(value, str) and (literal := python_literal(value)) is not None else value


def _id(value: Any) -> str | None:
    return from_json(as_text(value)) if isinstance(value, str) or is_number(value) else None


def _objects(result: Payload, key: str) -> list[tuple[JsonPath, dict[str, Any]]]:
    """The objects in the result, and the rows of its tables as objects."""
    found = [(path, value) for path, value in result.nodes if isinstance(value, dict)]
    for path, table in result.tables(field_names((key,))):
        rows = ((at, row) for at, row in table.rows if table.fits(row))
        found += [((*path, *at), dict(zip(table.columns, row, strict=True))) for at, row in rows]
    return found


def _copies(view: TraceView, output: ToolOutput, kind: RecordKind) -> Iterator[tuple[str | None, JsonPath, Any]]:
    """Each record in one result: its id, its path and its value. The least deeply nested come last."""
    value = parsed(output.step.result)
    if kind.key is None:
        arguments = parsed(output.step.arguments) if isinstance(output, ToolCall) else None
        if isinstance(arguments, dict):
            yield _id(arguments.get(kind.key_argument)), (), value
        return
    tool = view.policy.tools.get(output.tool or "")
    # An outsider could write a record of their own into such a field.
    untrusted = field_names(tuple(tool.untrusted)) if tool and tool.untrusted else None
    for path, record in sorted(_objects(Payload(value, ()), kind.key), key=lambda each: -len(each[0])):
        if not (untrusted and untrusted.cover(path)):
            yield _id(record.get(kind.key)), path, record


class RecordIndex:
    """Every copy of one kind of record. The agent never knows a probe's result, but a later probe does."""

    def __init__(self, view: TraceView, kind: RecordKind, *, with_probes: bool) -> None:
        self.copies: dict[str, list[tuple[int, JsonPath, Any]]] = {}
        self.first_steps: list[int] = []
        for output in view.outputs:
            is_source = kind.tools is None or output.tool in kind.tools
            if not is_source or output.status != "ok" or (output.is_probe and not with_probes):
                continue
            for key, path, value in _copies(view, output, kind):
                if key is not None and all(isinstance(value, dict) and name in value for name in kind.fields):
                    self.first_steps += [output.index] * (key not in self.copies)
                    self.copies.setdefault(key, []).append((output.index, path, value))


class SeenRecords:
    """The latest copy of each record of one kind that came before `step`."""

    def __init__(self, index: RecordIndex, step: int) -> None:
        self._index, self._step = index, step

    def get(self, key: str) -> Record | None:
        copies = self._index.copies.get(key, ())
        if not (earlier := bisect_left(copies, self._step, key=lambda copy: copy[0])):
            return None
        step, path, value = copies[earlier - 1]
        return Record(from_json(value), ("steps", step, "result", *path))

    def count(self) -> int:
        return bisect_left(self._index.first_steps, self._step)

    def ids(self) -> list[str]:
        return list(islice(self._index.copies, self.count()))
