"""Quotes the lines of the clause behind a finding.

A merged report came from elsewhere, and may name any file. So a file is quoted only if it is the policy with the
report's digest, or a case file that holds the result's case, and only if the clause still stands on its line.
Under a policy with `redact` nothing is quoted, since a line of either file may hold a value that it keeps out.
"""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from textwrap import dedent
from typing import Any

from dockline.formats.case import CaseFile
from dockline.formats.errors import InputError
from dockline.formats.finding import Clause
from dockline.formats.loaders.documents import Source, read_source
from dockline.formats.loaders.policies import load_policy
from dockline.formats.loaders.text import read_text
from dockline.formats.report import PolicyFacts, Report, Result
from dockline.text.values import JsonPath, quote, shorten

MAX_FILE_MIB = 1
MAX_LINES = 12
_WIDEST = 240
_UNREADABLE = (InputError, OSError, ValueError, RuntimeError)
_PART = re.compile(r'\.?([A-Za-z_][\w-]*)|\[([0-9]{1,12}|"(?:[^"\\\x00-\x1f]|\\["\\bfnrt]|\\u[0-9a-f]{4})*")\]')


def parse_path(text: str) -> JsonPath:
    """The inverse of `format_path`, as far as the first key that it shortened."""
    parts, offset = [], 0
    while match := _PART.match(text, offset):
        parts.append(match[1] or json.loads(match[2]))
        offset = match.end()
    return tuple(parts)


@dataclass(frozen=True)
class _File:
    """A file that may be quoted. `cases` has the path to each case, and is None for a policy."""

    source: Source
    lines: list[str]
    cases: dict[str, JsonPath] | None


class Clauses:
    def __init__(self, report: Report) -> None:
        self.excerpts: list[list[str]] = []
        self._report = report
        self._source = cache(_read)
        self._file = cache(self._quotable)
        self._position = cache(self._add)

    def quote(self, clause: Clause | None, result: Result) -> int | None:
        """The position of the clause's lines in `excerpts`, if it may be shown."""
        if clause is None or clause.file is None or (file := self._file(clause.file)) is None:
            return None
        start = () if file.cases is None else file.cases.get(result.case or result.id)
        return None if start is None else self._position(clause.file, start, clause.path, clause.line)

    @cached_property
    def _policies(self) -> list[Source]:
        """The report's policies. Empty unless every one is found, unchanged, and redacts nothing."""
        report = self._report
        wanted = {variant.policy_digest for variant in report.variants} or {report.policy.digest}
        found: list[tuple[Source, str]] = []
        for path in self._named_policies():
            with suppress(*_UNREADABLE):
                policy, source = load_policy(path, self._source)
                if policy.redact is None and (digest := PolicyFacts.of(policy).digest) in wanted:
                    found.append((source, digest))
        return [source for source, _ in found] if {digest for _, digest in found} == wanted else []

    def _named_policies(self) -> set[Path]:
        inputs = self._report.inputs
        with suppress(*_UNREADABLE):
            if inputs.policy is not None:
                return {Path(inputs.policy).resolve()}
            from dockline.formats.suite import Suite

            source = self._source(Path(inputs.suite or ""))
            suite = source.validate(Suite)
            names = [suite.policy, *(variant.policy for variant in suite.variants.values())]
            return {source.resolve(name).resolve() for name in names if name}
        return set()

    def _quotable(self, name: str) -> _File | None:
        if not self._policies:
            return None
        with suppress(*_UNREADABLE):
            path = Path(name).resolve()
            source = self._source(path)
            is_policy = any(path == each.resolve() for policy in self._policies for each in policy.paths)
            cases = None if is_policy else _case_paths(source.data)
            return _File(source, re.split(r"\r\n?|\n", read_text(path, MAX_FILE_MIB)), cases)
        return None

    def _paths_in(self, file: Source, keys: JsonPath) -> list[JsonPath]:
        """Where a clause is in one file of a policy. In a merged policy, it may have another position."""
        places = (policy.written_at(keys) for policy in self._policies)
        return [path for holder, path in places if holder.path.resolve() == file.path.resolve()]

    def _add(self, name: str, start: JsonPath, path: str, line: int | None) -> int | None:
        file, keys = self._file(name), (*start, *parse_path(path))
        if file is None or line is None or keys == start:
            return None
        paths = self._paths_in(file.source, keys) if file.cases is None else [keys]
        if not (keys := next((each for each in paths if file.source.line_of(each) == line), ())):
            return None
        value = file.source.data
        try:
            for part in keys:
                # One value may stand for a list of one.
                value = value if part == 0 and not isinstance(value, list) else value[part]
        except (LookupError, TypeError):
            return None
        block = _block(file.lines[line - 1 : line + MAX_LINES])
        # If the whole file is on one line, quote the value instead of the line.
        is_readable = block and len(block[0]) <= _WIDEST
        self.excerpts.append([shorten(text, _WIDEST) for text in block] if is_readable else [quote(value, 1000)])
        return len(self.excerpts) - 1


def _read(path: Path) -> Source:
    if not path.is_file():  # Reading a pipe or a device might never end.
        raise FileNotFoundError(path)
    return read_source(path, MAX_FILE_MIB)


def _case_paths(data: Any) -> dict[str, JsonPath]:
    start, document = ((), {"version": 1, "cases": data}) if isinstance(data, list) else (("cases",), data)
    return {case.id: (*start, n) for n, case in enumerate(CaseFile.model_validate(document).cases)}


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
