"""Loads a policy: Dockline's own, or one of agent-reliability-harness, which is converted in memory."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from dockline.formats.errors import FieldError, InputError
from dockline.formats.loaders.documents import Source, read_source
from dockline.formats.loaders.text import display_path
from dockline.formats.policy import Policy

MAX_ANCESTORS = 20
_HARNESS_KEYS = {"policy_id", "allowed_tools", "allow_unlisted_tools", "unsafe_patterns", "sequence", "error_handling"}


def load_policy(path: Path, read: Callable[[Path], Source] = read_source) -> tuple[Policy, Source]:
    """Returns the policy, merged with those that it extends, and a source with its native form. Raises InputError."""
    source = _native(read(path))
    if isinstance(source.data, dict) and "extend" in source.data:
        from dockline.formats.loaders.policy_merge import merged

        files: dict[Path, Source] = {}
        _add_with_parents([source], files, read)
        source = merged(list(files.values()))
    policy = source.validate(Policy)
    source.refuse(policy.inconsistencies())
    return policy, source


def _native(source: Source) -> Source:
    if not _is_harness_policy(source.data):
        return source
    from dockline.formats.loaders.arh_policy import converted

    return converted(source)


def _add_with_parents(chain: list[Source], files: dict[Path, Source], read: Callable[[Path], Source]) -> None:
    """Adds the last file of a chain of `extend` keys to `files`, after its parents. Each file is added once."""
    child = chain[-1]
    child.validate_part(Policy)
    names = child.data.get("extend", [])
    for position, name in enumerate(names if isinstance(names, list) else [names]):
        path, at = child.resolve(name), ("extend", position)
        try:
            parent = read(path)
        except (InputError, ValueError):
            if not os.path.isfile(path):  # noqa: PTH113 (pathlib raises for a name that is too long)
                child.refuse([FieldError(at, f"extend: no such file: {display_path(path)}")])
            raise
        if path.resolve() in (each.path.resolve() for each in chain):
            cycle = " extends ".join(each.file for each in (*chain, parent))
            child.refuse([FieldError(at, f"extend: a policy cannot extend itself, but {cycle}")])
        if len(chain) > MAX_ANCESTORS:
            child.refuse([FieldError(at, f"extend: nested deeper than the limit of {MAX_ANCESTORS} files")])
        if path.resolve() not in files:
            _add_with_parents([*chain, _native(parent)], files, read)
    files[child.path.resolve()] = child


def is_policy(path: Path) -> bool:
    """Whether the file looks like a policy, valid or not."""
    with suppress(InputError):
        data = read_source(path, 1).data
        return _is_harness_policy(data) or (
            isinstance(data, dict)
            and (data.keys() >= {"version", "name", "tools"} or data.keys() >= {"version", "extend"})
        )
    return False


def native_policy_text(path: Path) -> str:
    """Any policy in Dockline's own format, as JSON. Raises InputError."""
    return json.dumps(load_policy(path)[1].data, indent=2, ensure_ascii=False) + "\n"


def _is_harness_policy(data: object) -> bool:
    """Whether the data is a harness policy. Either format may have a key of the other, by mistake or as a note."""
    if not isinstance(data, dict) or _HARNESS_KEYS.isdisjoint(data):
        return False
    return "version" not in data or ("policy_id" in data and "tools" not in data)
