"""Saves a generated case that shows a failure, as a file of its own."""

from itertools import count
from pathlib import Path
from typing import Any

from dockline.formats.base import digest
from dockline.formats.errors import InputError
from dockline.formats.loaders.text import file_error
from dockline.generate.yaml_text import render


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _write_error(folder, error) from None


def save(folder: Path, prefix: str, category: str, written: dict[str, Any]) -> tuple[Path, dict[str, Any]]:
    """Writes the case under a name made from its content, so a repeated failure adds no file. No file is changed."""
    name = f"{prefix}-{digest([category, written]).removeprefix('sha256:')[:8]}"
    make_folder(folder)
    for copy in count(1):
        case_id = name if copy == 1 else f"{name}-{copy}"
        case = {"id": case_id, "category": category} | written
        path, content = folder / f"{case_id}.yaml", render({"version": 1, "cases": [case]}).encode()
        try:
            with path.open("xb") as file:
                file.write(content)
        except FileExistsError:
            if not (path.is_file() and path.read_bytes() == content):
                continue
        except OSError as error:
            raise _write_error(folder, error) from None
        break
    return path, case


def _write_error(folder: Path, error: OSError) -> InputError:
    message = f"cases cannot be written here: {error.strerror}; choose another folder with --save"
    return file_error(folder, message)
