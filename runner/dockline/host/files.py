"""Writing files so that a reader never sees half of one."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path


def write_whole(contents: Mapping[Path, Iterable[str]]) -> None:
    """No file is replaced until all have been written. Raises OSError."""
    drafts = {path: path.with_name(f".{path.name}.part") for path in contents}
    try:
        for path, pieces in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            # In JSON, backslashreplace spells a lone surrogate as its own valid escape.
            with drafts[path].open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
                file.writelines(pieces)
        for path, draft in drafts.items():
            draft.replace(path)
    finally:
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()
