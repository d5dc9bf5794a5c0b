"""Finds the input files. An archive may have a file for each trace, so this avoids the cost of `pathlib`."""

import gzip
import os
import re
import stat
import zlib
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from dockline.formats.errors import Diagnostic, InputError
from dockline.formats.loaders.text import display_path, files_under

SUFFIXES = (".json", ".jsonl", ".ndjson", ".traj")
_ROTATED = re.compile(r"\.(?:jsonl?|ndjson)[.-][0-9][0-9_-]*\Z")
_LOG = re.compile(r"\.(?:log|txt)(?:[.-][0-9][0-9_-]*)?\Z")
# Also in UTF-16, so that such a file is refused by name.
_STARTS_AS_JSON = re.compile(rb'(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?[\s\[\0]*\{[\s\0]*"')
STDIN = "-"
STDIN_NAME = "stdin"


class Input(NamedTuple):
    """A file to read. Standard input has no `path`, and only a regular file has a `size`."""

    path: str | None
    name: str
    size: int | None = None

    @classmethod
    def of(cls, path: "Input | Path | None") -> "Input":
        if isinstance(path, Input):
            return path
        return cls(None, STDIN_NAME) if path is None else cls(str(path), display_path(path))


def _is_recording(path: str) -> bool:
    name = path.lower().removesuffix(".gz")
    if name.endswith(SUFFIXES) or _ROTATED.search(name):
        return True
    if not _LOG.search(name):
        return False
    # Most logs are prose. One that starts as JSON does must not be passed over in silence.
    try:
        with gzip.open(path) if path.lower().endswith(".gz") else Path(path).open("rb") as file:
            return _STARTS_AS_JSON.match(file.read(4096)) is not None
    except (OSError, EOFError, zlib.error):
        return True


def find_files(paths: Sequence[str], ignoring: Sequence[Path] = ()) -> list[Input]:
    """Each file once, in order. Raises InputError for a path that holds nothing."""

    @cache
    def prefixes(folder: str) -> tuple[str, str]:
        return str(Path(folder).resolve() / "_")[:-1], display_path(Path(folder, "_"))[:-1]

    def located(path: str) -> tuple[str, Input, int]:
        """Returns the file's real path, the file, and its mode, which is 0 if it does not exist."""
        cut = max(path.rfind("/"), path.rfind(os.sep)) + 1
        real_folder, shown_folder = prefixes(path[:cut])
        real, name = real_folder + path[cut:], shown_folder + path[cut:]
        try:
            status = os.lstat(path)
            if stat.S_ISLNK(status.st_mode):
                real, status = os.path.realpath(path), Path(path).stat()
        except (OSError, ValueError):
            return real, Input(path, name), 0
        return real, Input(path, name, status.st_size if stat.S_ISREG(status.st_mode) else None), status.st_mode

    found: dict[str | None, Input] = {}
    problems = []
    skipped = {os.path.realpath(path) for path in ignoring}
    for name in paths:
        if name == STDIN:
            found[None] = Input.of(None)
            continue
        real, file, mode = located(name or ".")
        if stat.S_ISDIR(mode):
            inside = map(located, filter(_is_recording, map(str, files_under(Path(name)))))
            files = {real: file for real, file, _ in inside if real not in skipped}
            found.update(files.items())
            if not files:
                problems.append(Diagnostic(f"holds no {', '.join(SUFFIXES)} file, so there is nothing to judge", name))
        elif mode:
            found[real] = file
        else:
            problems.append(Diagnostic("no such file or folder", name))
    if problems:
        raise InputError(*problems)
    return list(found.values())
