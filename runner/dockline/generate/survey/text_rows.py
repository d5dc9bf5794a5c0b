"""Finds records in a result that is written for people: a table, a list, or lines of `label: value`."""

import re
from collections.abc import Iterator
from typing import Any

from dockline.text.tables import tables_in

_MAX_LINES = 2000
_BULLET = re.compile(r"\s*(?:[-*•]|#+|\[[A-Z]+\])\s+")
_PAIR = re.compile(r"([^\W\d][\w -]{0,30}?)\s*(?::\s|=)\s*(\S.*)")
_BREAK = re.compile(r"\s*(?:[|;()\[\]\t]|,(?!\d)|\s[-\u2013\u2014·]\s|\s{2,})\s*")
# The surest form comes first.
_IDS = [
    re.compile(pattern)
    for pattern in (
        r"(?i)\bid\b\s*[:=#]?\s*([\w-]*\w)",
        r"(?i)\b([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})\b|#(\d+)\b|\[(\d+)\]"
        r"|\b([a-z]+[-_][\w-]*\d[\w-]*|[a-z]{1,5}\d{2,}\w*|(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{8,})\b",
        r"^(?:[A-Z][a-z]+ )?(\d+)\s*[:.)|]\s",
    )
]


def rows_in_text(text: str) -> list[dict[str, Any]]:
    """Each record's values by their labels or places, with its id under `id` unless a table names its columns."""
    # One word, such as "done", is an answer and no list.
    if text.strip(" \n.!").isalpha():
        return []
    for table in tables_in(text):
        has_headings = len(table.columns) > 1 and not any(re.search(r"\d|: ", column) for column in table.columns)
        if has_headings and table.rows and all(table.fits(row) for _, row in table.rows):
            return [dict(zip(table.columns, row, strict=True)) for _, row in table.rows]
    rows: list[dict[str, Any]] = []
    may_continue = False
    for written in _lines(text.replace("**", "").replace("`", "")):
        bullet = _BULLET.match(written)
        line = written[bullet.end() if bullet else 0 :].strip()
        key, values = _id_in(line), dict(_values_in(line))
        label = pair[1] if (pair := _PAIR.fullmatch(line)) and key not in pair[1].split() else None
        if may_continue and label and label not in rows[-1] and (key is None or not _BREAK.search(line)):
            is_the_id = key and (label.lower() == "id" or "id" not in rows[-1])
            rows[-1] = values | rows[-1] | ({"id": key} if is_the_id else {})
        elif may_continue := bool(values) and (key is not None or not line.endswith(":")):
            name = next(iter(values.values())) if (bullet and not label) or " " not in line else None
            rows.append(values | ({"id": key or name} if key or name else {}))
    return [row for row in rows if "id" in row]


def _lines(text: str) -> Iterator[str]:
    """The lines, with one for each record where a line lists several."""
    for line in text.splitlines()[:_MAX_LINES]:
        parts = re.split(r"[,;] ", line)
        prefixes = [re.sub(r"[-_\d].*", "", key) for part in parts if (key := _id_in(part))]
        is_bare = len(parts) > 1 and not any(" " in part for part in parts) and len(text) == len(line)
        yield from parts if is_bare or (len(prefixes) == len(parts) > 1 and len(set(prefixes)) == 1) else [line]


def _id_in(line: str) -> str | None:
    found = next(filter(None, (form.search(line) for form in _IDS)), None)
    return found and found[found.lastindex or 0]


def _values_in(line: str) -> Iterator[tuple[str, str]]:
    for position, part in enumerate(filter(None, _BREAK.split(line))):
        label, value = pair.groups() if (pair := _PAIR.fullmatch(part)) else ("", part.rpartition(": ")[2])
        yield label if label and not _id_in(label) else f"#{position}", value.strip("\"'. ")
        # A sentence may mention a figure or a code that other answers give as a field.
        words = [word.strip("\"'.$€£") for word in value.split() if re.search(r"\d.*\d.*\d|@", word)]
        yield from ((f"#{position}.{n}", word) for n, word in enumerate(words) if " " in value)
