"""Tells a client that a list has changed: on a subscription, or in the handshake protocol on any open stream."""

import asyncio
import json
from collections.abc import AsyncIterator
from typing import Any

from mcp.shared.subscriptions import SUBSCRIPTION_ID_META_KEY
from starlette.responses import Response, StreamingResponse

from dockline.mcp.server.payloads import Json

EVENT_STREAM = "text/event-stream"
_POLL_SECONDS = 0.01
_FILTERS = {f"notifications/{kind}/list_changed": f"{kind}ListChanged" for kind in ("tools", "prompts", "resources")}


def notification(method: str, params: Json | None = None) -> Json:
    return {"jsonrpc": "2.0", "method": method} | ({"params": params} if params else {})


def event_stream(messages: AsyncIterator[Json]) -> Response:
    events = (f"event: message\ndata: {json.dumps(message)}\n\n" async for message in messages)
    return StreamingResponse(events, media_type=EVENT_STREAM, headers={"Cache-Control": "no-cache"})


class ChangeFeed:
    """`publish` may be called on any thread. While `open_calls` are under way, their own streams carry the changes."""

    def __init__(self) -> None:
        self._methods: list[str] = []
        self._taken = 0
        self.open_calls = 0
        self.is_closed = False

    def publish(self, method: str) -> None:
        self._methods.append(method)

    def take(self) -> list[Json]:
        """The changes that no client of the handshake protocol has been sent yet."""
        methods = self._methods[self._taken :]
        self._taken += len(methods)
        return list(map(notification, methods))

    async def between_calls(self) -> AsyncIterator[Json]:
        """The stream that a client of the handshake protocol opens with a GET."""
        while not self.is_closed:
            for message in () if self.open_calls else self.take():
                yield message
            await asyncio.sleep(_POLL_SECONDS)

    async def subscription(self, request_id: Any, wanted: Json) -> AsyncIterator[Json]:
        """The answer to `subscriptions/listen`."""
        meta, sent = {"_meta": {SUBSCRIPTION_ID_META_KEY: request_id}}, len(self._methods)
        honoured = {name: True for name in _FILTERS.values() if wanted.get(name)}
        yield notification("notifications/subscriptions/acknowledged", meta | {"notifications": honoured})
        while not self.is_closed:
            for method in self._methods[sent:]:
                sent += 1
                if _FILTERS.get(method) in honoured:
                    yield notification(method, meta)
            await asyncio.sleep(_POLL_SECONDS)
        yield {"jsonrpc": "2.0", "id": request_id, "result": meta | {"resultType": "complete"}}
