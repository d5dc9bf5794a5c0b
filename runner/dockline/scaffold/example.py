"""The bundled example suite."""

import tomllib
from pathlib import Path

from dockline.formats.errors import InputError
from dockline.formats.loaders.text import files_under

_PACKAGED = Path(__file__).parent / "bundled"
_CHECKOUT = Path(__file__).parents[3]


def example_files() -> dict[Path, bytes]:
    """Each file's place in a new suite, and its content."""
    root, parts = (_PACKAGED, [_PACKAGED]) if _PACKAGED.is_dir() else (_CHECKOUT, _parts_of_checkout())
    files = [file for part in parts for file in (files_under(part) if part.is_dir() else [part])]
    return {file.relative_to(root): file.read_bytes() for file in files}


def _parts_of_checkout() -> list[Path]:
    """An editable install has no packaged copy, so it takes what a wheel would be given."""
    try:
        project = tomllib.loads((_CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))
        return [_CHECKOUT / part for part in project["tool"]["hatch"]["build"]["targets"]["wheel"]["force-include"]]
    except (OSError, KeyError):
        raise InputError("this installation lacks the example suite; install Dockline again") from None
