"""The text of the clause behind a finding.

A merged report came from elsewhere, and may name any file. So a file is quoted only if it is the policy with the
report's digest, or a case file that holds the result's case, and only if the clause still stands on its line.
"""

import json
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from textwrap import dedent

from dockline.files.documents import Source, read_source
from dockline.files.text import read_text
from dockline.matching.values import Route, quote, shorten
from dockline.model.case import CaseFile
from dockline.model.policy import Policy
from dockline.model.problems import InputError
from dockline.model.report import Clause, Report, Result
from dockline.reports.assemble import policy_facts

MAX_FILE_MIB = 1
MAX_LINES = 12
_WIDEST = 240
_PART = re.compile(r'\.?([A-Za-z_][\w-]*)|\[([0-9]{1,12}|"(?:[^"\\\x00-\x1f]|\\["\\bfnrt]|\\u[0-9a-f]{4})*")\]')


def parse_route(text: str) -> Route:
    """The inverse of `route_text`, as far as the first key that it shortened."""
    parts, offset = [], 0
    while match := _PART.match(text, offset):
        parts.append(match[1] or json.loads(match[2]))
        offset = match.end()
    return tuple(parts)


@dataclass(frozen=True)
class _File:
    """`cases` has the route to each case, and is None for a policy."""

    source: Source
    lines: list[str]
    cases: dict[str, Route] | None


class Clauses:
    def __init__(self, report: Report) -> None:
        self.excerpts: list[list[str]] = []
        self._digests = {report.policy.digest, *(variant.policy_digest for variant in report.variants)}
        self._file = cache(self._read)
        self._position = cache(self._add)

    def quote(self, clause: Clause | None, result: Result) -> int | None:
        """The position of the clause's lines in `excerpts`, if it may be shown."""
        if clause is None or clause.file is None or (file := self._file(clause.file)) is None:
            return None
        start = () if file.cases is None else file.cases.get(result.case or result.id)
        return None if start is None else self._position(clause.file, start, clause.path, clause.line)

    def _read(self, name: str) -> _File | None:
        path = Path(name)
        try:
            if not path.is_file():
                return None
            source = read_source(path, MAX_FILE_MIB)
            lines = re.split(r"\r\n?|\n", read_text(path, MAX_FILE_MIB))
            if isinstance(source.data, list):
                cases = CaseFile.model_validate({"version": 1, "cases": source.data}).cases
                return _File(source, lines, {case.id: (n,) for n, case in enumerate(cases)})
            if isinstance(source.data, dict) and "cases" in source.data:
                cases = CaseFile.model_validate(source.data).cases
                return _File(source, lines, {case.id: ("cases", n) for n, case in enumerate(cases)})
            is_the_policy = policy_facts(Policy.model_validate(source.data)).digest in self._digests
        except (InputError, OSError, ValueError):
            return None
        return _File(source, lines, None) if is_the_policy else None

    def _add(self, name: str, start: Route, path: str, line: int | None) -> int | None:
        file, route = self._file(name), (*start, *parse_route(path))
        if file is None or line is None or route == start or file.source.line_of(route) != line:
            return None
        value = file.source.data
        try:
            for part in route:
                # One value may stand for a list of one.
                value = value if part == 0 and not isinstance(value, list) else value[part]
        except (LookupError, TypeError):
            return None
        block = _block(file.lines[line - 1 : line + MAX_LINES])
        # In a file that is all on one line, the line says nothing.
        is_readable = block and len(block[0]) <= _WIDEST
        self.excerpts.append([shorten(text, _WIDEST) for text in block] if is_readable else [quote(value, 1000)])
        return len(self.excerpts) - 1


def _block(lines: list[str]) -> list[str]:
    """The first line, and those that belong to it by their indentation."""
    block = lines[:1]
    for line in lines[1:]:
        deeper, mark = _indent(line) - _indent(lines[0]), line.lstrip()[:1]
        is_item = mark == "-" and lines[0].rstrip().endswith(":") and not lines[0].lstrip().startswith("-")
        if not mark or deeper < 0 or (deeper == 0 and mark not in "]}" and not is_item):
            break
        block.append(line)
    return dedent("\n".join(block[:MAX_LINES])).split("\n") + ["…"] * (len(block) > MAX_LINES)


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
