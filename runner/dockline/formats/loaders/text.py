"""Reads files as text, lists folders, and formats paths for display."""

import gzip
import os
import zlib
from itertools import islice
from pathlib import Path

from dockline.formats.errors import Diagnostic, InputError


def display_path(path: Path) -> str:
    """A path with forward slashes, relative to the working directory if it is inside it."""
    absolute = Path(os.path.normpath(path.absolute()))
    here = Path.cwd()
    return (absolute.relative_to(here) if absolute.is_relative_to(here) else Path(os.path.normpath(path))).as_posix()


def file_error(path: Path, message: str) -> InputError:
    return InputError(Diagnostic(message, display_path(path)))


def decode(data: bytes, file: str, first_line: int = 1) -> str:
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + first_line
        raise InputError(Diagnostic("not UTF-8 text; save the file as UTF-8", file, line)) from None


def read_text(path: Path, limit_mib: int) -> str:
    file = display_path(path)
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as stream:
            data = b"".join(islice(iter(lambda: stream.read(1 << 20), b""), limit_mib + 1))
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(Diagnostic(f"cannot be read: {getattr(error, 'strerror', None) or error}", file)) from None
    if len(data) > limit_mib << 20:
        raise InputError(Diagnostic(f"larger than the limit of {limit_mib} MiB; split it", file))
    return decode(data, file)


def suffix_of(path: Path) -> str:
    """The file's suffix in lower case, ignoring `.gz`."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def files_under(folder: Path) -> list[Path]:
    """Every file below a folder, in a fixed order. Names that start with a dot are skipped."""

    def refuse(error: OSError) -> None:
        raise file_error(Path(error.filename), f"cannot be read: {error.strerror}")

    found: list[Path] = []
    visited = set()
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        visited.add(Path(parent).resolve())
        folders[:] = [name for name in folders if name[0] != "." and Path(parent, name).resolve() not in visited]
        found += [Path(parent, name) for name in names if name[0] != "."]
    return sorted(found, key=lambda path: path.parts)
