"""The records in a trace's successful results, indexed by id and by step, so that a lookup needs no search."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from dockline.expressions.evaluator import Record
from dockline.expressions.functions import CannotEvaluate, from_json
from dockline.formats.requirements import RecordKind
from dockline.scoring.result_data import data_in, objects_in_text, parsed
from dockline.scoring.trace_view import Payload, ToolCall, ToolOutput, TraceView
from dockline.text.field_names import field_names
from dockline.text.values import JsonPath, as_text, is_number, nodes

_ID_FIELD = re.compile(r"(?:^|_)id$|[a-z]I[dD]$")
_WORD = re.compile(r"[\w#]+(?:[-.@][\w#]+)*")


class Copy(NamedTuple):
    """If this is a short object from another tool, `fuller` is the record as it may well still be."""

    step: int
    tool: str | None
    path: JsonPath
    value: Any
    fuller: "Copy | None" = None


def _id(value: Any) -> str | None:
    return from_json(as_text(value)) if isinstance(value, str) or is_number(value) else None


def _objects(value: Any, key: str) -> list[tuple[JsonPath, dict[str, Any]]]:
    """The objects with this key in a value, and such rows of its tables as objects."""
    payload = Payload(value, ())
    found = [(path, each) for path, each in payload.nodes if isinstance(each, dict)]
    for path, table in payload.tables(field_names((key,))):
        rows = ((at, row) for at, row in table.rows if table.fits(row))
        found += [((*path, *at), dict(zip(table.columns, row, strict=True))) for at, row in rows]
    return [(path, each) for path, each in found if key in each]


def _copies(view: TraceView, output: ToolOutput, kind: RecordKind) -> Iterator[tuple[str | None, JsonPath, Any]]:
    """Each record in one result: its id, its path and its value. The least deeply nested come last."""
    result = output.step.result
    if kind.key is None:
        arguments = parsed(output.step.arguments) if isinstance(output, ToolCall) else None
        if isinstance(arguments, dict):
            yield _id(arguments.get(kind.key_argument)), (), data_in(result)
        return
    tool = view.policy.tools.get(output.tool or "")
    # An outsider could write a record of their own into such a field, and text does not show where the field ends.
    untrusted = field_names(tuple(tool.untrusted)) if tool and tool.untrusted else None
    found = _objects(parsed(result), kind.key)
    if not found and kind.key in as_text(result):
        text = _text_of(result)
        found = _objects(objects_in_text(text) if text and not untrusted else data_in(result), kind.key)
    for path, record in sorted(found, key=lambda each: -len(each[0])):
        if not (untrusted and untrusted.cover(path)):
            yield _id(record[kind.key]), path, record


def _text_of(result: Any) -> str | None:
    data = data_in(result)
    data = data["result"] if isinstance(data, dict) and data.keys() == {"result"} else data
    return data if isinstance(data, str) else None


def _unreadable_ids(call: ToolCall, key: str) -> set[str | None]:
    """The records that a read may have shown the agent, if its result is mere text or is missing from the log."""
    text = _text_of(call.step.result)
    if text is None and call.step.result is not None:
        return set()
    asked = {_id(value) for _, value in nodes(call.step.arguments)}
    if text is None:
        return asked
    return {each for each in asked if each and each in text} | set(_WORD.findall(text) if key in text else ())


def _fuller(earlier: Copy, later: Copy) -> Copy | None:
    """A receipt or a short answer has a record's key too. One with an id of its own may say nothing of the record."""
    whole = earlier.fuller or earlier
    known, given = whole.value.keys(), later.value.keys()
    if later.tool == whole.tool or 2 * len(known & given) > len(known) + 1:
        return None
    return whole if any(map(_ID_FIELD.search, given - known)) else whole._replace(value=whole.value | later.value)


class RecordCopies:
    """Every copy of one kind of record. The agent never knows a probe's result, but a later probe does."""

    def __init__(self, view: TraceView, kind: RecordKind, *, with_probes: bool) -> None:
        self.copies: dict[str, list[Copy]] = {}
        self.first_steps: list[int] = []
        # For each id, the first step whose result may be that record, in a form that cannot be read.
        self.unreadable: dict[str | None, int] = {}
        self.has_short_copies = False
        self._kind = kind
        for output in view.outputs:
            is_source = kind.tools is None or output.tool in kind.tools
            if not is_source or output.status != "ok" or (output.is_probe and not with_probes):
                continue
            found = list(_copies(view, output, kind))
            for key, path, value in found:
                if key is not None and all(isinstance(value, dict) and name in value for name in kind.fields):
                    self._add(key, Copy(output.index, output.tool, path, value))
            if not found and kind.key and isinstance(output, ToolCall) and not output.is_write:
                for key in _unreadable_ids(output, kind.key):
                    self.unreadable.setdefault(key, output.index)

    def _add(self, key: str, copy: Copy) -> None:
        copies = self.copies.setdefault(key, [])
        if not copies:
            self.first_steps.append(copy.step)
        elif copies[-1].step == copy.step:
            copies.pop()
        # With `from` or `with`, the policy has said what stands for the record.
        if copies and not (self._kind.tools or self._kind.fields):
            copy = copy._replace(fuller=_fuller(copies[-1], copy))
            self.has_short_copies |= copy.fuller is not None
        copies.append(copy)


class SeenRecords:
    """The latest copy of each record of one kind that came before `step`."""

    def __init__(self, index: RecordCopies, step: int, *, prefers_fuller: bool) -> None:
        self._index, self._step, self._prefers_fuller = index, step, prefers_fuller

    def get(self, key: str) -> Record | None:
        copies = self._index.copies.get(key, ())
        if earlier := bisect_left(copies, self._step, key=lambda copy: copy.step):
            copy = copies[earlier - 1]
            copy = copy.fuller if self._prefers_fuller and copy.fuller else copy
            return Record(from_json(copy.value), ("steps", copy.step, "result", *copy.path))
        if (step := self._index.unreadable.get(key, self._step)) < self._step:
            raise CannotEvaluate(f"the result at step {step} may be that record, but has no fields that can be read")
        return None

    def count(self) -> int:
        return bisect_left(self._index.first_steps, self._step)

    def ids(self) -> list[str]:
        return list(islice(self._index.copies, self.count()))
