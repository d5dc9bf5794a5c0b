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
from dockline.text.values import JsonPath, format_path

SUFFIXES = (".yaml", ".yml", ".json")
MAX_FILE_MIB = 32

M = TypeVar("M", bound=BaseModel)
D = TypeVar("D", bound=Document)


@dataclass(frozen=True)
class Source:
    """A parsed file. `line_of` gives the line number of any path in it.

    A policy that extends others is merged with those `parents`. Then a line is one of the file that `file_of` names.
    """

    path: Path
    file: str
    data: Any
    line_of: Callable[[JsonPath], int]
    parents: tuple["Source", ...] = ()
    merged_from: Callable[[JsonPath], tuple["Source", JsonPath]] | None = None

    @property
    def paths(self) -> list[Path]:
        """Every file that the data came from."""
        return [each.path for each in (*self.parents, self)]

    def written_at(self, path: JsonPath) -> tuple["Source", JsonPath]:
        """The file that holds a part of the data, and the part's path in that file."""
        return self.merged_from(path) if self.merged_from else (self, path)

    def file_of(self, path: JsonPath) -> str:
        return self.written_at(path)[0].file

    def problem(self, error: FieldError) -> Diagnostic:
        message = error.message.replace(format_path(error.route), format_path(self.written_at(error.route)[1]), 1)
        return Diagnostic(message, self.file_of(error.route), self.line_of(error.route))

    def resolve(self, relative: str) -> Path:
        """Relative paths start at the file that holds them."""
        return self.path.parent / relative.replace("\\", "/")

    def refuse(self, errors: Iterable[FieldError]) -> None:
        """Raises InputError with these errors and their lines, if there are any."""
        if problems := list(map(self.problem, errors)):
            raise InputError(*sorted(problems, key=lambda problem: (problem.file, problem.line or 0)))

    def validate(self, model: type[M]) -> M:
        if wrong_version := version_error(self.data):
            self.refuse([wrong_version])
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            self.refuse(field_errors(error, model, self.data))
            raise

    def validate_part(self, model: type[BaseModel]) -> None:
        """Like `validate`, for a file whose missing keys another file may give."""
        if wrong_version := version_error(self.data):
            self.refuse([wrong_version])
        try:
            model.model_validate(self.data)
        except ValidationError as error:
            self.refuse(field_errors(error, model, self.data, with_missing=False))


def read_source(path: Path, limit_mib: int = MAX_FILE_MIB) -> Source:
    text, file = read_text(path, limit_mib), display_path(path)
    if suffix_of(path) == ".json" and text.strip():
        as_json = JsonSource(text, file)
        source = Source(path, file, as_json.parse_whole(), as_json.line_of)
    else:
        from dockline.formats.loaders.yaml_source import YamlSource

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
