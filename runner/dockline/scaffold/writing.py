"""Writing new files: all of them or none, and never over anything."""

import os
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from dockline.files.text import shown
from dockline.model.problems import InputError, Problem, Problems


def write_new(folder: Path, files: Mapping[Path, bytes]) -> None:
    contents = {folder / place: content for place, content in files.items()}
    Problems(
        Problem("already exists, so nothing was written; name another folder", shown(path))
        for path in contents
        if os.path.lexists(path)
    ).raise_any()
    with ExitStack() as undo:
        for path, content in contents.items():
            try:
                _create(path, content, undo)
            except OSError as error:
                cause = "is not a folder" if isinstance(error, FileExistsError) else error.strerror
                place = shown(Path(error.filename or path))
                raise InputError(Problem(f"{cause}, so nothing was written", place)) from None
        undo.pop_all()


def _create(path: Path, content: bytes, undo: ExitStack) -> None:
    for parent in reversed(path.parents):
        if not parent.is_dir():
            parent.mkdir()
            undo.callback(parent.rmdir)
    with path.open("xb") as file:
        undo.callback(path.unlink)
        file.write(content)
