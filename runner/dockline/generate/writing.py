"""Writes new files: all of them or none, and never over an existing one."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from dockline.formats.errors import Diagnostic, Diagnostics, InputError
from dockline.formats.loaders.text import display_path


def refuse_existing(paths: Iterable[Path]) -> None:
    Diagnostics(
        Diagnostic("already exists, so nothing was written; name another folder", display_path(path))
        for path in paths
        if os.path.lexists(path)
    ).raise_any()


def write_new(folder: Path, files: Mapping[Path, bytes]) -> None:
    contents = {folder / place: content for place, content in files.items()}
    refuse_existing(contents)
    with ExitStack() as undo:
        for path, content in contents.items():
            with _as_input_error(path):
                _make_folder(path.parent, undo)
                with path.open("xb") as file:
                    undo.callback(path.unlink)
                    file.write(content)
        undo.pop_all()


@contextmanager
def temporary_folder(folder: Path) -> Iterator[None]:
    """Makes the folder for the length of the block, so that a server can start in it."""
    with ExitStack() as undo:
        with _as_input_error(folder):
            _make_folder(folder, undo)
        yield


@contextmanager
def _as_input_error(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = "is not a folder" if isinstance(error, FileExistsError) else error.strerror
        place = display_path(Path(error.filename or path))
        raise InputError(Diagnostic(f"{cause}, so nothing was written", place)) from None


def _make_folder(folder: Path, undo: ExitStack) -> None:
    for each in (*reversed(folder.parents), folder):
        if not each.is_dir():
            each.mkdir()
            undo.callback(_remove_if_empty, each)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
