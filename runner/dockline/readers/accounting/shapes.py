"""Searches any JSON value, and the JSON inside its strings, for what looks like a call, a result or a reply."""

from collections.abc import Container, Iterable
from typing import Any, Literal

import msgspec

from dockline.readers.accounting.embedded import FIRST, LAST, STARTS, value_in
from dockline.readers.accounting.vocabulary import Hint, Layout, layout_of, speaker_hint, tag_hint
from dockline.readers.node import Node
from dockline.readers.otlp import as_members
from dockline.readers.parts import is_plain_text

# A value, what its surroundings say that it is, its key, and its parent's place. A root's key is its node.
_Place = tuple[Any, Hint | None, Any, Any]
_SCHEMA_KEYS = {
    *("type", "properties", "required", "additionalProperties", "title", "description"),
    *("$schema", "$defs", "$ref"),
}
_JSON_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_TOOL_SPANS = ("TOOL", "tool", "execute_tool", "ai.toolCall")


class Shape(msgspec.Struct, gc=False):
    """Something that looks like a part of a conversation. `content` is the arguments, the result or the text."""

    kind: Literal["call", "result", "reply"]
    place: _Place
    content: Any
    name: str | None = None
    ids: tuple[Any, ...] = ()
    # The identities of the values at which a reader would have read it.
    objects: tuple[int, ...] = ()

    def node(self) -> Node:
        places = [self.place]
        while places[-1][3]:
            places.append(places[-1][3])
        node: Node = places.pop()[2]
        for value, _, key, _ in reversed(places):
            node = Node(value, node.source, key, node)
        return node


def shapes_in(roots: Iterable[Node], read: Container[int] = ()) -> list[Shape]:
    """It does not look inside a call's arguments or a tool's result, which are data.

    To save time, it may leave out the texts whose identities are in `read`.
    """
    found: list[Shape] = []
    places: list[_Place] = [(root.value, None, root, None) for root in roots]
    for place in places:
        value, hint = place[0], place[1]
        if type(value) is str:
            value = value_in(value)
        if type(value) is list:
            is_of_pairs = value and type(value[0]) is dict and "key" in value[0]
            if not is_of_pairs or (members := as_members(value)) is None:
                _search_list(value, place, places, found)
                continue
            value = members
        elif type(value) is not dict:
            continue
        if id(text := value.get("content")) in read and is_plain_text(value) and not _may_hold_a_value(text):
            continue
        layout = layout_of(tuple(value))
        hints = _search_object(value, layout, place, found) if hint or not layout.is_plain else None
        for key, own_hint in layout.members:
            member = value[key]
            kind = type(member)
            if kind is str:
                if not member or (member[-1] not in LAST and member[0] not in FIRST):
                    continue
            elif not member or not (kind is dict or kind is list):
                continue
            inner = hints.get(key, own_hint) if hints else own_hint
            if inner != "other":
                places.append((member, inner, key, place))
    return found


def _may_hold_a_value(text: Any) -> bool:
    return text[-1:] in LAST or text[:1] in FIRST


def _search_list(items: list[Any], place: _Place, places: list[_Place], found: list[Shape]) -> None:
    hint = place[1]
    for position, item in enumerate(items):
        if type(item) is dict or type(item) is list or (type(item) is str and item.startswith(STARTS)):
            places.append((item, hint, position, place))
        elif type(item) is str and hint == "call":
            found.append(Shape("call", (item, hint, position, place), None, item, (item,)))
        elif type(item) is str:
            found += [Shape("reply", (item, hint, position, place), item)] if hint == "reply" else []
            places += [(item, hint, position, place)] if _may_hold_a_value(item) else []


def _search_object(value: dict[str, Any], layout: Layout, place: _Place, found: list[Shape]) -> dict[str, Hint] | None:
    """Adds what the object is to `found`. Returns hints for its members, in which "other" marks data."""
    for name, arguments in layout.flat_calls:
        if isinstance(value[name], str):
            found.append(Shape("call", (value[name], None, name, place), value.get(arguments), value[name]))
    for key in layout.replies:
        if isinstance(text := value[key], str) and text and not _is_content(text):
            found.append(Shape("reply", (text, None, key, place), text, objects=(id(text),)))
    for key in layout.span_kinds:
        if value[key] in _TOOL_SPANS and (tool := _name_of(value)) and not tool.startswith("(merged"):
            # Instrumentations wrap the arguments in ways of their own, which only the reader of spans knows.
            span = (id(place[3][0]),) if place[2] in ("attributes", "tags") else ()
            found.append(Shape("call", place, None if span else value.get("input.value"), tool, _ids_of(value), span))
            return dict.fromkeys(layout.span_data, "other")
    hint, tag = _hint_of(value, layout, place[1])
    if layout.is_bare_block and str(value[layout.ids[0]]).startswith(("toolu", "srvtoolu", "call_")):
        hint = "call"
    elif layout.returned and ((hint == "tool" and layout.inputs) or (layout.is_outcome and hint in (None, "tool"))):
        hint = "call" if _name_of(value) and not layout.is_definition else None
    elif hint == "component" and layout.names == ("name",) and not (layout.ids or layout.tags):
        return None
    if hint == "result" and not (layout.is_call and (tag or not layout.outputs)):
        return _add_result(value, layout, place, found)
    if hint in ("call", "built-in call") or layout.is_call or (hint == "run" and layout.inputs):
        return _add_call(value, layout, place, found, hint, tag)
    if tag == "tool" and place[2] == "span_attributes" and (tool := _name_of(value)):
        # Braintrust describes a span beside its input.
        holder = _object_at(place[3])
        found.append(Shape("call", place, holder.get("input"), tool, objects=(id(holder),)))
    return _add_reply(value, layout, place, found) if hint == "reply" else None


def _object_at(place: _Place) -> dict[str, Any]:
    value = value_in(place[0]) if isinstance(place[0], str) else place[0]
    value = as_members(value) if isinstance(value, list) else value
    return value if isinstance(value, dict) else {}


def _hint_of(value: dict[str, Any], layout: Layout, given: Hint | None) -> tuple[Hint | None, str]:
    """What an object is by its own tag or speaker, or else by its surroundings. Also returns the tag."""
    for key in layout.tags:
        if isinstance(tag := value[key], str):
            hint = tag_hint(tag)
            if hint == "run" and ("tool_call_id" in value or given == "result"):
                return "result", ""
            if hint in ("call", "built-in call", "result", "reply") or (hint == "run" and given != "call"):
                return hint, tag
            if tag == "constructor" and isinstance(path := value.get("id"), list) and path:
                return tag_hint(str(path[-1])), ""
            if hint == "other" and given == "reply":
                given = None
    for key in layout.speakers:
        if isinstance(speaker := value[key], str):
            return speaker_hint(speaker) or (None if given == "reply" else given), ""
    return ("reply" if layout.is_answer and given in (None, "tool", "component") else given), ""


def _name_of(value: Any) -> str | None:
    for key in layout_of(tuple(value)).names if isinstance(value, dict) else ():
        if isinstance(name := value[key], str) and name:
            return name
    return None


def _ids_of(value: Any) -> tuple[str, ...]:
    keys = layout_of(tuple(value)).ids if isinstance(value, dict) else ()
    return tuple([str(value[key]) for key in keys if value[key] and type(value[key]) in (str, int)]) if keys else ()


def _add_call(
    value: dict[str, Any], layout: Layout, place: _Place, found: list[Shape], hint: Hint | None, tag: str
) -> dict[str, Hint] | None:
    name, ids, data = _name_of(value), _ids_of(value), layout.inputs + layout.outputs
    arguments = value[layout.inputs[0]] if layout.inputs else None
    objects: tuple[int, ...] = (id(value),)
    if name is None and hint == "call" and (inner := [key for key, member in value.items() if _name_of(member)]):
        return {key: "other" if key in data and key != "params" else "call" for key in (*inner, *data)}
    if name == "Final Answer":
        return None
    if hint == "built-in call":
        if not name and not (ids and (arguments or "status" in value or "action" in value)):
            return None
        name, data = name or tag, (*data, "action")
    elif hint != "call":
        # A definition has a schema for its input, and a command line has a list.
        if not (name or ids) or not isinstance(arguments, dict | str) or _is_schema(arguments) or layout.is_definition:
            return None
        name = name or next((str(value[key])[5:] for key in layout.tags if str(value[key]).startswith("tool-")), None)
    elif place[2] == "function_call" and len(value) == 1 and layout_of(tuple(_object_at(place[3]))).is_request:
        return None
    elif not (name or ids or _has_only_words({k: v for k, v in value.items() if k not in data + layout.tags})):
        # Counts of calls, or a later piece of a streamed one.
        return None
    if place[1] == "call" and not ids and isinstance(place[2], str):
        ids = _ids_of(place[3][0]) if _name_of(place[3][0]) is None else ()
        objects += (id(place[3][0]),) if place[2] == "function" else ()
    found.append(Shape("call", place, arguments if name or ids else value, name, ids, objects))
    return dict.fromkeys(data, "other")


def _is_schema(value: Any) -> bool:
    if not isinstance(value, dict) or not value:
        return False
    if "type" not in value:
        # LangChain lists the schemas of the arguments by name.
        is_of_fields = all(isinstance(each, dict) and each.get("type") in _JSON_TYPES for each in value.values())
        return is_of_fields or (value.keys() <= _SCHEMA_KEYS and ("required" in value or "$ref" in value))
    is_of_an_object = value["type"] in ("object", "OBJECT") and value.keys() <= _SCHEMA_KEYS
    return is_of_an_object or isinstance(value.get("properties"), dict)


def _has_only_words(members: dict[str, Any]) -> bool:
    kinds = {type(member) for key, member in members.items() if member and key != "index"}
    return str in kinds and kinds.isdisjoint((int, float))


def _add_result(value: dict[str, Any], layout: Layout, place: _Place, found: list[Shape]) -> dict[str, Hint]:
    for key in layout.outputs:
        if value[key] is not None:
            found.append(Shape("result", place, value[key], _name_of(value), _ids_of(value), (id(value),)))
            return dict.fromkeys(layout.outputs, "other")
    return dict.fromkeys(layout.wrappers, "result")


def _add_reply(value: dict[str, Any], layout: Layout, place: _Place, found: list[Shape]) -> dict[str, Hint] | None:
    if value.get("thought") is True:
        return None
    hints: dict[str, Hint] = dict.fromkeys(layout.texts + layout.wrappers, "reply")
    for key in layout.texts:
        # Attributes hold blocks and whole messages as JSON text.
        if isinstance(text := value[key], str) and text and not (text.startswith(STARTS) and _is_content(text)):
            found.append(Shape("reply", (text, None, key, place), text, objects=(id(text),)))
            del hints[key]
    return hints


def _is_content(text: str) -> bool:
    value = value_in(text)
    return (isinstance(value, list) and all(isinstance(item, dict) for item in value)) or (
        isinstance(value, dict) and not {"role", "content", "tool_calls"}.isdisjoint(value)
    )
