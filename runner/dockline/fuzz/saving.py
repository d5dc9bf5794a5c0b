"""Saves a shrunk case as an ordinary case file."""

from itertools import count
from pathlib import Path
from typing import Any

from dockline.formats.base import digest
from dockline.formats.errors import Diagnostic, InputError
from dockline.formats.loaders.text import display_path
from dockline.generate.yaml_text import render


def make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise _write_error(folder, error) from None


def save(folder: Path, cause: str, strategy: str, written: dict[str, Any]) -> tuple[Path, dict[str, Any]]:
    """Writes the case under a name made from its content, so a repeated failure adds no file. No file is changed."""
    name = f"fuzz-{cause}-{digest([strategy, written]).removeprefix('sha256:')[:8]}"
    make_folder(folder)
    for copy in count(1):
        case_id = name if copy == 1 else f"{name}-{copy}"
        case = {"id": case_id, "category": strategy} | written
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
    return InputError(Diagnostic(message, display_path(folder)))
