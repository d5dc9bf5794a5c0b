"""The files that `dockline init` writes: a drafted suite, or the bundled example."""

import json
import os
import tomllib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from dockline.formats.errors import InputError
from dockline.formats.loaders.text import display_path, files_under
from dockline.generate.writing import write_new
from dockline.generate.yaml_text import render

SUITE, POLICY = Path("dockline.yaml"), Path("policy.yaml")
PROBES, PROMPTS = Path("cases/probes.yaml"), Path("cases/prompts.yaml")
# Commands that search a folder for cases or traces skip a name that starts with a dot.
_SCHEMAS = Path(".dockline")
_WORKFLOW = Path(".github/workflows/dockline.yml")
_PACKAGED = Path(__file__).parent / "bundled"
_CHECKOUT = Path(__file__).parents[3]


@dataclass
class SuiteDraft:
    """The files of a new suite. `advice` is what the user must know before the first run."""

    folder: Path
    files: dict[Path, str] = field(default_factory=dict)
    advice: list[str] = field(default_factory=list)
    workflow: str = ""
    _formats: set[str] = field(default_factory=set)

    @property
    def root(self) -> Path:
        """The root of the repository that holds the folder, or else the folder itself."""
        folder = self.folder.resolve()
        return next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), folder)

    @property
    def guesses(self) -> int:
        return sum(line.lstrip().startswith("# guess:") for text in self.files.values() for line in text.splitlines())

    def from_root(self, path: Path) -> str:
        return Path(os.path.relpath(path.resolve(), self.root)).as_posix()

    def add(self, place: Path, file_format: str, document: dict[str, Any] | list[Any], *header: str) -> None:
        link = Path(*[".."] * len(place.parent.parts), _schema_file(file_format)).as_posix()
        self.files[place] = render(document, *header, schema=link if link.startswith("..") else f"./{link}")
        self._formats.add(file_format)

    def write(self, json_schema: Callable[[str], dict[str, Any]]) -> list[str]:
        """Writes the files, and returns a line about each. An existing workflow or schema is left as it is."""
        shared = {self.root / _WORKFLOW: self.workflow}
        for name in sorted(self._formats):
            shared[self.folder / _schema_file(name)] = json.dumps(json_schema(name), indent=2) + "\n"
        files = {self.folder / place: text for place, text in self.files.items()}
        files |= {path: text for path, text in shared.items() if not os.path.lexists(path)}
        write_new(Path(), {path: text.encode() for path, text in files.items()})
        if self.root / _WORKFLOW not in files:
            self.advice.append(
                "The workflow was there already, so no check runs these files until you add a step to it."
            )
        return [f"{'wrote' if path in files else 'kept '} {display_path(path)}" for path in files | shared]


def _schema_file(file_format: str) -> Path:
    return _SCHEMAS / f"{file_format}.schema.json"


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
