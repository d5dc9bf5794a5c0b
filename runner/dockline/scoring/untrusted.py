"""Divides a result's text by whether one of the tool's `untrusted` fields holds it."""

import re
from itertools import accumulate
from typing import Any

from dockline.scoring.trace_view import Payload
from dockline.text.field_names import field_names
from dockline.text.loose_fields import mentions, paired_values, value_span
from dockline.text.repr_fields import field_start, python_literal
from dockline.text.tables import Table, lines_of, tables_in
from dockline.text.values import JsonPath, as_text

_EMPTY = re.compile(r"(?: ?(?:None|null)|[0-9])(?:[,)}&]|\Z)")


class DividedText:
    """`trusted` stands outside those fields, and `unsure` may stand inside one. What is surely inside is in neither."""

    def __init__(self, result: Payload, untrusted: tuple[str, ...]) -> None:
        self._names = field_names(untrusted)
        # In text that is not parsed, the levels above a field cannot be followed.
        self._last_names = field_names(tuple("_".join(name.levels[-1]) for name in self._names.each))
        self.trusted: list[str] = []
        self.unsure: list[str] = []
        self._add_value(result.value, ())

    def _add_value(self, value: Any, above: JsonPath) -> None:
        payload, names = Payload(value, ()), self._names
        inside = {at for path, node in payload.nodes for at, _ in paired_values(path, node, names)}
        for path, node in payload.nodes:
            for table in () if isinstance(node, str) else tables_in(node):
                for at, row in table.rows:
                    cells = self._untrusted_cells(table, row, (*above, *path, *at))
                    inside.update((*path, *at, *wrapper, n) for n in cells for wrapper in ((), ("f",), ("Data",)))
        for path, text in payload.texts:
            if not names.cover((*above, *path)) and inside.isdisjoint(path[: n + 1] for n in range(len(path))):
                self._add_text(text, (*above, *path))

    def _untrusted_cells(self, table: Table, row: list[Any], at: JsonPath) -> list[int]:
        if len(row) == 2 and isinstance(row[0], str) and self._names.end((row[0],)):
            return [1]
        named = [n for n, column in enumerate(table.columns) if self._names.end((*at, column))]
        return named if table.fits(row) or not named else list(range(named[0], len(row)))

    def _add_text(self, text: str, path: JsonPath) -> None:
        if not self._last_names.may_be_in(text):
            self.trusted.append(text)
        elif (literal := python_literal(text)) is not None:
            self._add_value(literal, path)
        else:
            self._add_unparsed(text, path)

    def _add_unparsed(self, text: str, path: JsonPath) -> None:
        """Text is trusted up to the first untrusted field. What looks like data after it may be an outsider's."""
        spans = [value_span(text, found) for found in mentions(text, self._last_names) if _has_text(text, found.end())]
        spans += [(found.start(), found.start()) for found in field_start(self._names.written).finditer(text)]
        lines = lines_of(text)
        starts = [0, *accumulate(len(line) + 1 for line in lines)]
        # A heading, such as "## Notes".
        spans += [
            (at, at) for at, line in zip(starts[1:-1], lines, strict=False) if self._last_names.end((line.strip("#="),))
        ]
        first = min(spans, default=(len(text), 0))[0]
        for table in tables_in(text):
            rows = [(row, self._untrusted_cells(table, row, (*path, *at))) for at, row in table.rows]
            if not any(cells for _, cells in rows):
                continue
            start, end = starts[table.lines.start], starts[table.lines.stop]
            for row, cells in rows if table.is_sure else ():
                for cell in [as_text(cell) for n, cell in enumerate(row) if n not in cells and cell is not None]:
                    if start < first and table.fits(row):
                        self._add_value(cell, path)
                    else:
                        self.unsure.append(cell)
            spans.append((start, end if table.is_sure else start))
        position, into = 0, self.trusted
        for start, end in [*sorted(spans), (len(text), len(text))]:
            into.append(text[position:start])
            position, into = max(position, end), self.unsure


def _has_text(text: str, start: int) -> bool:
    """`note=None` and the `?note=1` of a link hold nothing that an outsider wrote."""
    return _EMPTY.match(text, start) is None
