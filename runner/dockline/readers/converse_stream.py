"""Assembles the events of Amazon Bedrock's ConverseStream into Converse responses."""

from collections.abc import Iterator
from typing import Any

from dockline.readers.node import Node


def responses(events: list[Node]) -> Iterator[Node]:
    starts = [position for position, event in enumerate(events) if event["messageStart"] or not position]
    for start, end in zip(starts, [*starts[1:], len(events)], strict=True):
        yield _response(events[start:end])


def _response(events: list[Node]) -> Node:
    blocks: dict[str | None, list[Node]] = {}
    response: dict[str, Any] = {"stopReason": None, "error": "the stream was cut short"}
    finished: list[list[Node]] = []
    for event in events:
        if piece := event.first("contentBlockStart", "contentBlockDelta"):
            index = piece["contentBlockIndex"].label
            if index not in blocks or piece["start"]:
                finished.append(blocks.setdefault(index, []) if index not in blocks else [])
                blocks[index] = finished[-1]
            blocks[index].append(piece.first("start", "delta"))
        elif event["contentBlockStop"]:
            blocks.pop(event["contentBlockStop"]["contentBlockIndex"].label, None)
        elif event["messageStop"]:
            response |= {"stopReason": event["messageStop"]["stopReason"].value, "error": None}
        response |= {
            key: each.value for key, each in event["metadata"].members().items() if key in ("usage", "metrics")
        }
    errors = [each.value for event in events for key, each in event.members().items() if key.endswith("Exception")]
    message = {"role": "assistant", "content": [block for pieces in finished for block in _blocks(pieces)]}
    return events[0].holding(response | {"output": {"message": message}, "error": errors or response["error"]})


def _blocks(pieces: list[Node]) -> Iterator[Any]:
    if uses := [piece["toolUse"] for piece in pieces if piece["toolUse"]]:
        named = {key: use[key].value for use in uses for key in ("toolUseId", "name") if use[key]}
        yield {"toolUse": named | {"input": "".join(use["input"].text for use in uses)}}
    if results := [piece["toolResult"] for piece in pieces if piece["toolResult"]]:
        content = [block.value for result in results[1:] for block in result]
        yield {"toolResult": {key: results[0][key].value for key in ("toolUseId", "status")} | {"content": content}}
    if text := "".join(piece["text"].text for piece in pieces):
        yield {"text": text, "citations": [piece["citation"].value for piece in pieces if piece["citation"]]}
