"""Reads rows that stand under column names: in CSV, in Markdown and other drawn tables, and in lists of lists."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from msgspec import Struct

from dockline.text.lazy import lazy_regex
from dockline.text.repr_fields import python_literal
from dockline.text.tokens import number_of
from dockline.text.values import JsonPath, nodes

_MAX_TITLES = 5
# Otherwise a table with many rows called Total would take quadratic time.
_MAX_SUMMED_ROWS = 1000
_DELIMITERS = "|\t,;"
_COLUMN_NAME = lazy_regex(r"(?:[^:={}<>]|:(?! )){0,64}")
_IDENTIFIER = lazy_regex(r"[\w.-]+")
_HEADING = lazy_regex(r"[\w.-]+|[A-Z][a-z]+(?: \w+){1,2}")
_BORDER = lazy_regex(r"(?=.*[-=\u2500-\u257f])[-=+:|\s\u2500-\u257f]+")
_BARS = str.maketrans("│┃║┆", "||||")
_BAR = lazy_regex(r"(?<!\\)\|")
_ROW_COUNT = lazy_regex(r"[(\[]?\d+ rows?\b.*|```")
_LINK = lazy_regex(r"\A\[([^\[\]]*)\]\([^()]*\)\Z")
_TOTAL = lazy_regex(r"(?i)(?:grand |sub)?totals?:?")
_NULLS = {"", "-", "\u2013", "\u2014", "...", "…", "null", "none", "nan", "n/a", "\\n", "<null>"}
_HTML_ROW = lazy_regex(r"<tr\b[^<>]*>", re.IGNORECASE)
_HTML_CELL = lazy_regex(r"<t[dh]\b[^<>]*>(?:\s*<(?!/?t[dhr]\b)[^<>]*>)*([^<]*)", re.IGNORECASE)
_SELECT = lazy_regex(r"\bselect(?: distinct)?\s*\Z", re.IGNORECASE)
_INSERT = lazy_regex(r"\(([^()]*)\)\s*values\s*(?=\()", re.IGNORECASE)
_TUPLE = lazy_regex(r"\s*,?\s*\(((?:'[^']*'|\([^()]*\)|[^()'])*+)\)")
_SQL_VALUE = lazy_regex(r"(?:'[^']*'|\([^()]*\)|[^,])+")


class Table(Struct, frozen=True):
    """Each row comes with its path from the value that holds the table.

    `is_sure` is false where the columns had to be guessed. `lines` are the lines of text that the table takes up.
    """

    columns: list[str]
    rows: list[tuple[JsonPath, list[Any]]]
    is_sure: bool = True
    lines: range = range(0)

    def fits(self, row: list[Any]) -> bool:
        """Whether it is known which column each of the row's cells is in."""
        return self.is_sure and len(row) == len(self.columns)


def tables_in(value: Any) -> Iterator[Table]:
    """The tables that this text, object or list is, or holds directly."""
    if isinstance(value, str):
        yield from _in_text(value)
    elif isinstance(value, dict):
        for path, grid in _grids(value):
            for columns in _column_lists([each for key, each in value.items() if key != path[0]]):
                if path == ("rows",) or any(len(row) == len(columns) for row in grid):
                    yield Table(columns, [((*path, n), row) for n, row in enumerate(grid)])
    elif (rows := _grid(value)) and rows[0] and all(isinstance(cell, str) for cell in rows[0]):
        yield Table(rows[0], [((n,), row) for n, row in enumerate(rows) if n])


def is_grid(value: Any) -> bool:
    """Whether this is a list of rows. A value with none at any depth has tables only in its texts."""
    return isinstance(value, list) and bool(value) and isinstance(_cells(value[0]), list)


def lines_of(text: str) -> list[str]:
    """The lines that `Table.lines` counts. A spreadsheet's "CSV (Macintosh)" ends them with a carriage return."""
    return text.split("\n" if "\n" in text else "\r")


def _cells(row: Any) -> Any:
    """BigQuery writes a row as `{"f": [{"v": ...}]}`, and Athena as `{"Data": [{"VarCharValue": ...}]}`."""
    cells = row.get("f", row.get("Data")) if isinstance(row, dict) else None
    if not isinstance(cells, list):
        return row
    return [cell.get("v", cell.get("VarCharValue")) if isinstance(cell, dict) else cell for cell in cells]


def _grid(value: Any) -> list[list[Any]]:
    """The rows, if the value is a list of nothing else."""
    rows = list(map(_cells, value)) if isinstance(value, list) else []
    return rows if all(isinstance(row, list) for row in rows) else []


def _grids(holder: dict[str, Any]) -> Iterator[tuple[JsonPath, list[list[Any]]]]:
    """The lists of rows in an object, and those one level down that have no column names beside them."""
    for key, member in holder.items():
        if rows := _grid(member):
            yield (key,), rows
        elif isinstance(member, dict):
            inner = [((key, name), rows) for name, each in member.items() if (rows := _grid(each))]
            yield from inner if inner and not any(_column_lists(list(member.values()))) else ()


def _column_lists(values: list[Any]) -> Iterator[list[str]]:
    """Lists of names, or of objects with a `name`, among these values and in the objects that they hold."""
    for value in values:
        if isinstance(value, dict):
            yield from _column_lists(list(value.values()))
        elif isinstance(value, list) and value:
            names: list[Any] = [
                each.get("name") or each.get("Name") or each.get("label") if isinstance(each, dict) else each
                for each in value
            ]
            if all(isinstance(name, str) for name in names):
                yield names


def _in_text(text: str) -> Iterator[Table]:
    if (literal := python_literal(text)) is not None:
        for path, value in nodes(literal):
            for inner in tables_in(value):
                yield Table(inner.columns, [((*path, *at), row) for at, row in inner.rows], inner.is_sure)
        return
    lines = lines_of(text.translate(_BARS))
    for read in (_delimited, _aligned):
        start, titles, continued_to = 0, 0, 0
        while start < len(lines) - 1:
            table = read(lines, start)
            yield from [table] if table else ()
            if table and read is _delimited and table.lines.stop >= continued_to:
                rows, end = _after_blank_lines(table, lines)
                yield from [_table(table.columns, rows, is_sure=False)] if rows else ()
                continued_to = end
            titles = titles + 1 if table and _may_be_a_title(table, lines, titles) else 0
            start = table.lines.stop if table and not titles else start + 1
    for html in text.split("</table>"):
        if rows := [[cell.strip() for cell in _HTML_CELL.findall(row)] for row in _HTML_ROW.split(html)[1:]]:
            yield _table(rows[0], rows[1:], is_sure=False)
    for insert in _INSERT.finditer(text):
        rows, position = [], insert.end()
        while found := _TUPLE.match(text, position):
            rows.append([cell.strip().strip("'") for cell in _SQL_VALUE.findall(found[1])])
            position = found.end()
        yield _table(insert[1].split(","), rows, is_sure=False)


def _may_be_a_title(table: Table, lines: list[str], titles_above: int) -> bool:
    """Whether the real column names may be further down. A spreadsheet pads its title rows with empty cells."""
    if titles_above < _MAX_TITLES and not all(table.columns):
        return True
    is_underlined = any(map(_BORDER.fullmatch, lines[table.lines.start + 2 : table.lines.start + 3]))
    return not titles_above and (len(table.rows[0][1]) != len(table.columns) or is_underlined)


def _after_blank_lines(table: Table, lines: list[str]) -> tuple[list[list[str]], int]:
    """The rows of the table's width that follow it after blank lines, and the number of the line after the last.

    They end at what looks like another table's column names.
    """
    delimiter = next(mark for mark in _DELIMITERS if mark in lines[table.lines.start])
    rows, end = [], table.lines.stop
    for after, row in _records(lines, table.lines.stop, delimiter) if table.lines.stop < len(lines) else ():
        if not lines[after - 1].strip():
            continue
        has_rows_below = delimiter in "".join(lines[after : after + 1])
        is_heading = has_rows_below and not lines[after - 2].strip() and not any(map(str.isdigit, "".join(row)))
        if len(row) != len(table.columns) or is_heading:
            break
        rows.append(row)
        end = after
    return rows, end


def _table(columns: list[str], rows: list[list[str]], *, is_sure: bool, lines: range = range(0)) -> Table:
    cells = [[None if cell.lower() in _NULLS else cell for cell in row] for row in rows]
    return Table(columns, [((n,), row) for n, row in enumerate(cells)], is_sure, lines)


def _records(lines: list[str], start: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row from this line on, with the number of the line after it. A border is no row."""
    if delimiter == "|":
        for n in range(start, len(lines)):
            if not _BORDER.fullmatch(line := lines[n].strip()):
                is_framed = lines[start].lstrip().startswith("|")
                cells = _BAR.split(line.removeprefix("|").removesuffix("|") if is_framed else line)
                yield n + 1, [_LINK.sub(r"\1", cell.strip()).strip("`*") for cell in cells] if "|" in line else []
        return
    reader = csv.reader((lines[n] + "\n" for n in range(start, len(lines))), delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            yield start + reader.line_num, [cell.strip() for cell in row] if len(row) > 1 else []
    except csv.Error:
        return


def _delimited(lines: list[str], start: int) -> Table | None:
    header = lines[start].strip()
    delimiter = next((mark for mark in _DELIMITERS if mark in header), None)
    if delimiter is None or _BORDER.fullmatch(header):
        return None
    _, columns = next(_records([lines[start].lstrip("\ufeff")], 0, delimiter), (0, []))
    # Prose and code put a space after a comma, so such a line must be nothing but names.
    is_spaced = delimiter in ",;" and f"{delimiter} " in header
    if is_spaced and " " in "".join(columns) and not all(column[:1].isupper() for column in columns):
        return None
    if not columns or not all(map((_HEADING if is_spaced else _COLUMN_NAME).fullmatch, columns)):
        return None
    if delimiter in ",;" and header.endswith(delimiter) and lines[start][0].isspace():
        return None
    if is_spaced and start > 0 and _SELECT.search(lines[start - 1]):
        return None
    body: list[list[str]] = []
    end, has_gaps = start, delimiter != "|" and not lines[start + 1].strip()
    for after, row in islice(_records(lines, start, delimiter), 1, None):
        # Some writers put a blank line after each row of CSV.
        if has_gaps and not lines[after - 1].strip():
            continue
        if not row or ((has_gaps or (is_spaced and not body)) and len(row) != len(columns)):
            break
        is_prose = not is_spaced and ", " in lines[after - 1] and all(" " in cell for cell in row)
        if is_prose and body and delimiter == "," and '"' not in lines[after - 1]:
            break
        body.append(["", *row[1:]] if _is_total(row, body) else row)
        end = after
    return _table(columns, body, is_sure=True, lines=range(start, end)) if body else None


def _is_total(row: list[str], above: list[list[str]]) -> bool:
    """A tenant may be called Total, so the row must also hold the sum of a column."""
    if not 0 < len(above) <= _MAX_SUMMED_ROWS or not _TOTAL.fullmatch(row[0]):
        return False
    columns = [[number_of(cell) for cell in column] for column in zip(row, *above, strict=False)]
    return any(None not in numbers and numbers[0] == sum(filter(None, numbers[1:])) for numbers in columns)


def _aligned(lines: list[str], start: int) -> Table | None:
    """Columns that spaces line up, or a single column."""
    header = lines[start].strip(" \r|")
    columns = re.split(r"\s{2,}", header) if header.isupper() else header.split()
    is_heading = "  " in header or (len(columns) == 1 and (start == 0 or _BORDER.fullmatch(lines[start + 1])))
    if not is_heading or _BORDER.fullmatch(header) or not all(map(_IDENTIFIER.fullmatch, header.split())):
        return None
    rows, end = [], start + 1
    while end < len(lines) and (line := lines[end].strip(" \r|")) and not _ROW_COUNT.fullmatch(line):
        if len(columns) == 1 and not _BORDER.fullmatch(line) and not _IDENTIFIER.fullmatch(line):
            break
        rows += [] if _BORDER.fullmatch(line) else [line.split()]
        end += 1
    return _table(columns, rows, is_sure=False, lines=range(start, end)) if rows else None
