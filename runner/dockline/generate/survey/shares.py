"""Reads the tables that give a tenant or a person access to another's record."""

import re
from collections.abc import Collection, Iterator, Sequence

from dockline.generate import names
from dockline.generate.records import Boundary
from dockline.generate.survey.found import FoundRecord, stem
from dockline.text.holder_ids import comparable
from dockline.text.values import as_text

_SHARES = re.compile(r"shar|grant|acl\Z|permission|acce\Z|collaborator|member|participant|watcher|assign|delegat")
_PERSON = {"user", "member", "person", "grantee", "recipient", "collaborator", "assignee", "principal", "with", "to"}
_ENDED = re.compile(r"(?i)revoked|expired|removed|deleted|declined|pending")


def add_guests(records: list[FoundRecord], among: Sequence[Boundary], known: Sequence[Collection[str]]) -> None:
    """Gives each shared record its guests, and so the records below it that have no holder of their own."""
    for share in (each for each in records if _SHARES.search(each.kind) and not _has_ended(each)):
        targets = [each for each in records if _refers_to(share, each) and _may_be_shared(each, among)]
        for position, guest in _guests(share, among, known):
            reached = [share, *targets] if targets else []
            for record in reached:
                if position in record.stated and guest not in record.guests.setdefault(position, set()):
                    record.guests[position].add(guest)
                    below = (each for each in records if _refers_to(each, record))
                    reached += (each for each in below if each.fields.keys().isdisjoint(among[position].fields))


def _has_ended(share: FoundRecord) -> bool:
    return any(
        (_ENDED.match(name) and value) or _ENDED.fullmatch(as_text(value)) or (name == "active" and not value)
        for name, value in share.fields.items()
    )


def _refers_to(child: FoundRecord, parent: FoundRecord) -> bool:
    links = (name for name, value in child.fields.items() if name != child.key and as_text(value) == parent.id)
    if child.kind == parent.kind:
        return False
    # A table of shares for all kinds has the kind in a column of its own.
    return any(
        parent.kind.endswith(stem(name))
        or (
            stem(name) in ("resourc", "object", "record")
            and parent.kind in map(stem, map(as_text, child.fields.values()))
        )
        for name in links
        if stem(name)
    )


def _may_be_shared(record: FoundRecord, among: Sequence[Boundary]) -> bool:
    """A share also refers to people and tenants, which it does not open."""
    holders = {stem(name) for name in (*_PERSON, *(name for each in among for name in each.fields))}
    return record.kind not in holders


def _guests(
    share: FoundRecord, among: Sequence[Boundary], known: Sequence[Collection[str]]
) -> Iterator[tuple[int, str]]:
    """A number may be the id of anything, so its column must say that it is a tenant's or a person's."""
    tenant_words = {word for name in among[0].fields for word in names.words(name)} - {"id"}
    for name, value in share.fields.items():
        text, words = comparable(as_text(value)), set(names.words(name))
        for position, boundary in enumerate(among):
            is_a_tenant = not words.isdisjoint(tenant_words)
            is_named = not is_a_tenant and bool(words & _PERSON) if boundary.attribute else is_a_tenant
            if text in known[position] and (is_named or not text.isdigit()):
                yield position, text
