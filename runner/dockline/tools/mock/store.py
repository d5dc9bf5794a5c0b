"""The records of one world of the mock."""

import threading
from collections.abc import Hashable
from typing import Any

from dockline.tools.mock.format import Row, ServiceFile

MAX_DEPTH = 100


def is_too_deep(value: Any, room: int = MAX_DEPTH) -> bool:
    if not isinstance(value, dict | list):
        return False
    members = value.values() if isinstance(value, dict) else value
    return room == 0 or any(is_too_deep(member, room - 1) for member in members)


def copied(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: copied(member) for key, member in value.items()}
    return list(map(copied, value)) if isinstance(value, list) else value


class Store:
    """Rows are replaced and never altered, so a fresh store can share its rows with the file."""

    def __init__(self, file: ServiceFile) -> None:
        self.lock = threading.Lock()
        self.rows = {name: list(collection.records) for name, collection in file.collections.items()}
        self.deleted: dict[str, list[Row]] = {}
        self._last_writes: dict[int, tuple[Row, Hashable]] = {}

    def replace(self, collection: str, old: Row, new: Row, write: Hashable) -> None:
        self.rows[collection] = [new if row is old else row for row in self.rows[collection]]
        self._last_writes.pop(id(old), None)
        self._last_writes[id(new)] = new, write

    def last_write(self, row: Row) -> Hashable:
        return self._last_writes.get(id(row), (row, None))[1]

    def delete(self, collection: str, old: Row) -> None:
        self.rows[collection] = [row for row in self.rows[collection] if row is not old]
        self.deleted.setdefault(collection, []).append(old)
