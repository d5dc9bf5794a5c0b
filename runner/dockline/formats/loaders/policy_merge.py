"""Merges a policy with those that it extends, and remembers where each part was written."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from dockline.formats.loaders.documents import Source
from dockline.text.values import JsonPath, canonical

# These merge key by key, and the entries of these add up. Any other value replaces the inherited one whole.
MAPPINGS = {
    *("", "tools", "tools.*", "records", "let", "tenancy", "redact"),
    *("budgets", "grounding", "retries", "completion", "score", "score.weights"),
}
LISTS = {
    *("required_tools", "forbidden_tools", "ownership", "protected", "patterns", "order", "require", "warn"),
    *("tools.*.limits", "tools.*.sourced", "tools.*.untrusted", "tools.*.after"),
    *("tenancy.fields", "redact.fields", "redact.patterns"),
}

# What each file that has a key gives for it, parents first.
_Versions = Sequence[tuple[Source, Any]]


def merged(files: Sequence[Source]) -> Source:
    """One source for all the files, whose values must each have the right type. The last file takes precedence."""
    merge = _Merge()
    data = merge.value((), [(file, file.data) for file in files])
    del data["extend"]

    def line_of(path: JsonPath) -> int:
        file, own_path = merge.written_at(path)
        return file.line_of(own_path)

    return replace(files[-1], data=data, line_of=line_of, parents=tuple(files[:-1]), merged_from=merge.written_at)


class _Merge:
    def __init__(self) -> None:
        self._places: dict[JsonPath, tuple[Source, JsonPath]] = {}

    def written_at(self, path: JsonPath) -> tuple[Source, JsonPath]:
        length = next(length for length in range(len(path), -1, -1) if path[:length] in self._places)
        file, own_path = self._places[path[:length]]
        return file, (*own_path, *path[length:])

    def value(self, path: tuple[str, ...], versions: _Versions) -> Any:
        last_file, last = versions[-1]
        self._places[path] = last_file, path
        key = ".".join(("tools", "*", *path[2:]) if path[1:] and path[0] == "tools" else path)
        if key in MAPPINGS:
            names = dict.fromkeys(name for _, mapping in versions for name in mapping)
            return {
                name: self.value((*path, name), [(file, each[name]) for file, each in versions if name in each])
                for name in names
            }
        return self._entries(path, versions) if key in LISTS else last

    def _entries(self, path: JsonPath, versions: _Versions) -> list[Any]:
        """An entry takes the place of an inherited one that is equal to it or, in `require`, has its name."""

        def identity(entry: Any) -> object:
            return canonical(entry.get("name") if path == ("require",) else entry)

        entries: list[tuple[Any, Source, JsonPath]] = []
        for file, value in versions:
            is_list = isinstance(value, list)
            own = [(each, file, (*path, n)) for n, each in enumerate(value)] if is_list else [(value, file, path)]
            restated = {identity(entry) for entry, _, _ in own}
            entries = [each for each in entries if identity(each[0]) not in restated] + own
        self._places |= {(*path, n): (file, own_path) for n, (_, file, own_path) in enumerate(entries)}
        return [entry for entry, _, _ in entries]
