"""Loads a suite, policy, case, service or routes file."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from dockline.formats.base import Document
from dockline.formats.errors import Diagnostic, FieldError, InputError
from dockline.formats.loaders.json_source import JsonSource
from dockline.formats.loaders.text import display_path, read_text, suffix_of
from dockline.formats.loaders.validation import field_errors, version_error
from dockline.formats.loaders.yaml_source import YamlSource
from dockline.text.values import JsonPath

SUFFIXES = (".yaml", ".yml", ".json")
MAX_FILE_MIB = 32

M = TypeVar("M", bound=BaseModel)
D = TypeVar("D", bound=Document)


@dataclass(frozen=True)
class Source:
    """A parsed file. `line_of` gives the line number of any path in it."""

    path: Path
    file: str
    data: Any
    line_of: Callable[[JsonPath], int]

    def resolve(self, relative: str) -> Path:
        """Relative paths start at the file that holds them."""
        return self.path.parent / relative.replace("\\", "/")

    def refuse(self, errors: Iterable[FieldError]) -> None:
        """Raises InputError with these errors and their lines, if there are any."""
        problems = [Diagnostic(error.message, self.file, self.line_of(error.route)) for error in errors]
        if problems:
            raise InputError(*sorted(problems, key=lambda problem: problem.line or 0))

    def validate(self, model: type[M]) -> M:
        if wrong_version := version_error(self.data):
            self.refuse([wrong_version])
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            self.refuse(field_errors(error, model, self.data))
            raise


def read_source(path: Path, limit_mib: int = MAX_FILE_MIB) -> Source:
    text, file = read_text(path, limit_mib), display_path(path)
    if suffix_of(path) == ".json" and text.strip():
        as_json = JsonSource(text, file)
        source = Source(path, file, as_json.parse_whole(), as_json.line_of)
    else:
        as_yaml = YamlSource(text, file)
        source = Source(path, file, as_yaml.value, as_yaml.line_of)
    if source.data is None:
        raise InputError(Diagnostic("the file is empty", file, 1))
    return source


def load(path: Path, model: type[D]) -> tuple[D, Source]:
    """Reads and validates a file. Raises InputError with every error in it."""
    source = read_source(path)
    document = source.validate(model)
    source.refuse(document.inconsistencies())
    return document, source
