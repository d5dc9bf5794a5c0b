"""The positions in a tool's arguments that hold a value, at any depth, and made-up values for them."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from dockline.generate import names
from dockline.generate.arguments import MARK, accepted, bound, flattened, is_unused, type_of, value_for
from dockline.text.holder_ids import comparable
from dockline.text.values import JsonPath, as_text, format_path

_MAX_DEPTH, _MAX_SLOTS, _MAX_ITEMS = 6, 60, 5
_RANGE_STARTS = {"from", "start", "since", "after", "begin", "min"}
_QUERY = re.compile(r"(?i)\Aq\Z|query|search|text|term|keyword|filter|pattern|contains|match|prefix")
_PAGE_SIZE = re.compile(r"limit|(page|batch)size|perpage|max(results|items|count)|top|take|first")
_PAGE = re.compile(r"(page|next|continuation)?(cursor|token)|after|starting?after|page(number|no|index)?|offset|skip")


@dataclass(frozen=True)
class Slot:
    """`branch` is the path of the innermost optional argument that holds the slot. It is empty if none does."""

    path: JsonPath
    schema: dict[str, Any] = field(compare=False)
    branch: JsonPath = ()

    def __str__(self) -> str:
        return format_path(self.path)

    @property
    def name(self) -> str:
        """The last key. A bare `id` takes the name of the object that it is in."""
        keys = [key for key in self.path if isinstance(key, str)]
        return "_".join(keys[-2:] if keys[-1].lower() in ("id", "ids") else keys[-1:])

    @property
    def type(self) -> str:
        return type_of(self.schema)

    @property
    def is_open(self) -> bool:
        """Whether it takes any text or number, and so could name a record."""
        is_listed = "enum" in self.schema or "const" in self.schema
        return self.type in ("string", "integer", "number") and not is_listed

    @cached_property
    def is_free_text(self) -> bool:
        """Whether it could be the text of a search."""
        is_formal = names.is_identifier(self.name) or self.is_page or "pattern" in self.schema
        if not self.is_open or self.type != "string" or is_formal:
            return False
        # A default, such as the empty text, says nothing about what else fits.
        limits = {key: rule for key, rule in self.schema.items() if key not in ("default", "examples")}
        return is_unused(value_for(self.name, limits, MARK, is_target=True))

    @property
    def is_query(self) -> bool:
        """Whether its name says that it is the text of a search."""
        return _QUERY.search(self.name) is not None and self.is_free_text

    @property
    def is_page(self) -> bool:
        return bool(_PAGE.fullmatch("".join(names.words(self.name))))

    @property
    def is_page_size(self) -> bool:
        return self.type in ("integer", "number") and bool(_PAGE_SIZE.fullmatch("".join(names.words(self.name))))

    def fitted(self, value: Any) -> Any:
        """The value in the slot's type, or None if the schema rules it out."""
        text = as_text(value)
        is_whole = text.isascii() and text.isdigit() and len(text) < 30
        spellings = [text] if self.type == "string" else [int(text)] if is_whole else [value]
        own = {key: rule for key, rule in self.schema.items() if key not in ("$ref", "anyOf", "oneOf", "allOf")}
        return next(accepted(spellings, own), None)

    def made_up(self, *, writes: bool) -> list[Any]:
        """Values that name no record, the likeliest to work first."""
        if self.type == "object":
            return [{}]
        first = value_for(self.name, self.schema, MARK, is_target=writes and names.is_locator(self.name))
        if not writes and self.is_page_size:
            first = self.fitted(min(bound(self.schema, "maximum", 50), 50)) or first
        if isinstance(first, str) and _RANGE_STARTS.intersection(names.words(self.name)):
            first = first.replace("2099-", "2098-" if writes else "1990-")
        others = [not first] if self.type == "boolean" else self.schema.get("enum") or []
        return [first, *[value for value in others if value not in (first, None)][:8]]

    def missing_like(self, value: Any) -> Any:
        """A value in the form of this real one that no record is likely to have, or None if the schema allows none."""
        text = as_text(value)
        if comparable(text.upper()) != text.upper():
            spellings = ["99999999-9999-4999-8999-999999999999"]
        elif text.isdigit():
            spellings = ["987654321", "987654", "9" * len(text), as_text(bound(self.schema, "maximum", 99))]
        else:
            # A short serial number gets longer, since the next ones may exist.
            nines = re.sub(r"\d", "9", text) if re.search("[0-8]", text) else text.replace("9", "8")
            longer = re.sub(r"(?<!\w)9{1,3}\Z|(?<=_)9{1,3}\Z", "98765", nines)
            spellings = [longer, nines, re.sub(r"[A-Za-z]{1,3}(?=(?:[.@].*)?\Z)", "zqz", text, count=1), MARK]
        fitting = (self.fitted(spelling) for spelling in spellings if spelling != text)
        return next((each for each in fitting if each is not None), None)


def slots_of(schema: dict[str, Any]) -> list[Slot]:
    """Each slot, with a list's first item standing for all. An object that may be empty is a slot too."""

    def walk(path: JsonPath, written: Any, branch: JsonPath) -> Iterator[Slot]:
        own = flattened(written, schema)
        if path and path != branch and _is_nullable(written):
            # A strict schema requires every argument, and marks an optional one by allowing null.
            yield Slot(path, {"const": None}, branch)
            branch = path
        if type_of(own) == "array" and len(path) < _MAX_DEPTH:
            items = own.get("prefixItems", own.get("items"))
            count = int(min(max(1, bound(own, "minItems", 1)), _MAX_ITEMS))
            for position, item in enumerate(items if isinstance(items, list) else [items] * count):
                yield from walk((*path, position), item, branch)
        elif type_of(own) == "object" or not path:
            required, properties = own.get("required", []), own.get("properties", {})
            if path and not required:
                yield Slot(path, own, branch)
            for name in dict.fromkeys([*properties, *required]) if len(path) < _MAX_DEPTH else ():
                yield from walk((*path, name), properties.get(name), branch if name in required else (*path, name))
        else:
            yield Slot(path, own, branch)

    found = (slot for _, slot in zip(range(_MAX_SLOTS * 10), walk((), schema, ()), strict=False))
    return [slot for position, slot in enumerate(found) if position < _MAX_SLOTS or not slot.branch]


def _is_nullable(schema: Any) -> bool:
    if not isinstance(schema, dict):
        return False
    kinds = schema.get("type")
    return (isinstance(kinds, list) and "null" in kinds) or {"type": "null"} in schema.get("anyOf", ())


def needed_for(slots: list[Slot], *optional: Slot) -> list[Slot]:
    """The slots that a call must fill if it gives these optional ones, in the schema's order."""
    paths = [(), *(slot.branch for slot in optional)]
    return [slot for slot in slots if any(path[: len(slot.branch)] == slot.branch for path in paths)]


def with_value(holder: Any, path: JsonPath, value: Any) -> Any:
    """A copy with the value at the path. Objects and lists on the way are made as needed."""
    if not path:
        return value
    step, rest = path[0], path[1:]
    if isinstance(step, str):
        members = holder if isinstance(holder, dict) else {}
        return members | {step: with_value(members.get(step), rest, value)}
    items = holder if isinstance(holder, list) else []
    return [*items[:step], with_value(items[step] if step < len(items) else None, rest, value), *items[step + 1 :]]


def value_at(holder: Any, path: JsonPath) -> Any:
    for step in path:
        holder = holder[step]
    return holder


def arguments_of(values: Mapping[Slot, Any]) -> dict[str, Any]:
    arguments: dict[str, Any] = {}
    for slot, value in values.items():
        arguments = with_value(arguments, slot.path, value)
    return arguments
