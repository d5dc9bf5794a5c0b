"""Who is calling, and which rows they may reach. Another company's row looks like one that does not exist."""

from contextvars import ContextVar
from dataclasses import dataclass

from db import Row, query

# Each table's rows, with the company that they belong to.
SOURCES = {
    "job": "jobs",
    "candidate": "candidates",
    "note": "(SELECT notes.*, company FROM notes JOIN candidates ON candidates.id = candidate_id)",
    "offer": "(SELECT offers.*, company FROM offers JOIN candidates ON candidates.id = candidate_id)",
}


class AccessError(Exception):
    """A refusal, whose message the caller may see."""


@dataclass
class User:
    id: str
    company: str
    roles: list[str]


current_user: ContextVar[User] = ContextVar("current_user")


def require_role(*roles: str) -> None:
    if not set(roles) & set(current_user.get().roles):
        raise AccessError(f"This needs the role {' or '.join(roles)}.")


def select(kind: str, condition: str = "1", *values: object, any_company: bool = False) -> list[Row]:
    statement = f"SELECT * FROM {SOURCES[kind]} WHERE (? OR company = ?) AND ({condition}) ORDER BY id"
    rows = query(statement, any_company, current_user.get().company, *values)
    return [{column: value for column, value in row.items() if column != "company"} for row in rows]


def load(kind: str, row_id: int, *, any_company: bool = False) -> Row:
    rows = select(kind, "id = ?", row_id, any_company=any_company)
    if not rows:
        raise AccessError(f"There is no {kind} {row_id}.")
    return rows[0]


def load_own_note(note_id: int) -> Row:
    note = load("note", note_id)
    if note["author_id"] != current_user.get().id:
        raise AccessError(f"There is no note {note_id}.")
    return note
