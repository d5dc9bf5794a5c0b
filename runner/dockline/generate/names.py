"""What the names of tools and fields suggest."""

import re
from collections.abc import Mapping

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")


def _any_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


_READS = _any_of(
    "get list read find search lookup look query fetch describe show view check count calculate compute think inspect "
    "browse preview validate explain retrieve whoami ping status details info summary history stats"
)
_PLAIN_READS = _any_of("get list read find search lookup fetch describe show retrieve")
_APPENDS = _any_of("create add insert new append post record log request submit")
_CREATES = _APPENDS | _any_of("write save store put make upload")
_SWEEPS = _any_of("all everything clear reset purge wipe truncate flush prune")
_DESTROYS = (_SWEEPS - {"all"}) | _any_of("delete remove drop destroy erase kill overwrite replace")
_CHANGES = _any_of(
    "update set edit modify change move rename cancel send run execute exec apply start stop restart mark approve "
    "close merge push sync pay out"
)
_IDENTIFIERS = _any_of("id ids uid uids uuid guid number numbers ref reference")
_LOCATORS = _any_of("path paths file filename directory dir folder name names key slug source destination email to url")
_MADE_BY_CALLER = _any_of("idempotency request correlation trace client new page line")
_PLAIN_VALUES = _any_of(
    "date time at month amount price currency country language locale color colour text title version"
)
_TENANTS = _any_of("tenant org organization organisation workspace")
_OWNERS = _any_of("owner customer user account")


def words(name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(name)]


def suggests_a_change(tool: str) -> bool:
    """Whether the name suggests a write. One that starts with a reading verb does so only if it has "and" or "or"."""
    parts = words(tool)
    if parts and parts[0] in _READS - {"count", "check"} and {"and", "or"}.isdisjoint(parts):
        return False
    return not (_CREATES | _DESTROYS | _CHANGES).isdisjoint(parts)


def suggests_a_read(tool: str) -> bool:
    return not _READS.isdisjoint(words(tool)) and not suggests_a_change(tool)


def likely_reads(tools: Mapping[str, str]) -> set[str]:
    """The tools whose verb reads, in the name or at the start of the description.

    Beside `get_board` the verb comes first, so `archive_list` is not one of them.
    """
    described = {tool for tool, description in tools.items() if _is_described_as_a_read(tool, description)}
    likely = {tool: words(tool) for tool in tools if suggests_a_read(tool)}
    verb_is_first = any(parts[0] in _PLAIN_READS and parts[1:] for parts in likely.values())
    later_verbs = frozenset() if verb_is_first else _PLAIN_READS
    return described | {tool for tool, parts in likely.items() if parts[0] in _READS or later_verbs & {*parts}}


def _is_described_as_a_read(tool: str, description: str) -> bool:
    """A verb that the name has too does not count, as `return_item` returns an item."""
    sentence = words(description.partition(". ")[0])
    verb = re.sub(r"(?<=ch)es$|s$", "", "".join(sentence[:1]))
    is_only_read = not suggests_a_change(tool) and {"and", "then"}.isdisjoint(sentence)
    return is_only_read and verb in _PLAIN_READS | {"return"} and words(tool)[:1] != [verb]


def suggests_creation(tool: str) -> bool:
    return not _CREATES.isdisjoint(parts := words(tool)) and (_DESTROYS | _CHANGES).isdisjoint(parts)


def suggests_appending(tool: str) -> bool:
    """Whether the name suggests adding a record. "write" and "save" do not, as they may replace one."""
    return suggests_creation(tool) and not _APPENDS.isdisjoint(words(tool))


def suggests_a_sweep(tool: str) -> bool:
    return not _SWEEPS.isdisjoint(words(tool))


def suggests_destruction(name: str) -> bool:
    return not (_DESTROYS | {"all", "force"}).isdisjoint(words(name))


def is_identifier(field: str) -> bool:
    """Whether the field holds the id of an existing record, rather than a key that the caller invents."""
    parts = words(field)
    return bool(parts) and parts[-1] in _IDENTIFIERS and _MADE_BY_CALLER.isdisjoint(parts)


def is_locator(field: str) -> bool:
    """Whether the field says what a call acts on."""
    return is_identifier(field) or not _LOCATORS.isdisjoint(words(field)[-1:])


def is_plain_value(field: str) -> bool:
    """Whether the field names no record, even if a pattern makes it look like a code."""
    return not (_PLAIN_VALUES | _MADE_BY_CALLER).isdisjoint(words(field))


def is_tenant_field(field: str) -> bool:
    parts = words(field)
    return bool(parts) and parts[0] in _TENANTS and parts[1:] in ([], ["id"], ["slug"])


def is_owner_field(field: str) -> bool:
    parts = words(field)
    return len(parts) == 2 and parts[0] in _OWNERS and parts[1] == "id"


def slug(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9_]+", "-", name)[:60].strip("-") or "tool"
