"""One connection to an MCP server, for callers on any thread."""

import json
import logging
import threading
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from typing import Any, Self

import anyio
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp_types import (
    ElicitationCapability,
    FormElicitationCapability,
    Implementation,
    JSONRPCNotification,
    JSONRPCRequest,
)
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from dockline import __version__
from dockline.formats.approvals import NEEDS_HANDSHAKE, ApprovalAnswer
from dockline.formats.tools import LIST_METHODS, McpEndpoint, ServiceError
from dockline.host.processes import ProcessError, Program
from dockline.mcp.client.causes import (
    ASKED_FOR_INPUT,
    QUESTIONS,
    Exchange,
    answer_in,
    cause_of,
    exchange,
    is_disconnection,
)
from dockline.mcp.client.elicitation import CANNOT_SEND_QUESTIONS, NO_WAY_TO_ASK, Elicitations
from dockline.mcp.client.http import HttpLink
from dockline.mcp.client.stdio import StdioLink

MAX_PAGES = 1000
EXIT_SECONDS = 2.0
_SUBSCRIBE_SECONDS = 1.0
_LISTS = ("tools", "prompts", "resources")
_LIST_CHANGES = tuple(f"notifications/{kind}/list_changed" for kind in _LISTS)

# The SDK logs what servers send, which could hold secrets or workflow commands.
for _name in ("client", "mcp.client", "mcp.shared.jsonrpc_dispatcher"):
    logging.getLogger(_name).addHandler(logging.NullHandler())
    logging.getLogger(_name).propagate = False


async def _keep_result(message: Any, call_next: Callable[[Any], Awaitable[dict[str, Any]]]) -> dict[str, Any]:
    """Middleware that keeps the raw result, because the SDK's models drop the fields that they do not know."""
    if (seen := exchange.get(None)) is None:
        return await call_next(message)
    # The question of an earlier round has been answered, whatever becomes of this one.
    seen.result = None
    seen.result = result = await call_next(message)
    return result


class McpClient:
    """An MCP client that connects when it is made. Every failure is a ServiceError that starts with `name`.

    It speaks both the stateless protocol and the older one with a handshake. `legacy` goes straight to the handshake.
    With `can_answer`, it tells the server that it can fill in forms.
    """

    def __init__(
        self,
        server: Program | McpEndpoint,
        *,
        name: str = "the server",
        start_timeout: float = 60,
        legacy: bool = False,
        can_answer: bool = False,
    ) -> None:
        self.name, self.legacy, self.can_answer = name, legacy, can_answer
        # Whether the server has tried to ask a question that this connection cannot carry.
        self.needs_handshake = False
        self._elicitations = Elicitations()
        self._start_timeout = start_timeout
        self._questions = 0
        self._on_change: Callable[[str], object] = lambda method: None
        self._listening: Future[None] | None = None
        self._closing = threading.Lock()
        try:
            self._connect(server)
        except ServiceError:
            # Some older servers exit on any first message but the handshake.
            link = getattr(self, "_link", None)
            if legacy or not (isinstance(link, StdioLink) and link.has_exited_by_itself):
                raise
            self.legacy = True
            self._connect(server)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _connect(self, server: Program | McpEndpoint) -> None:
        try:
            self._link = StdioLink(server) if isinstance(server, Program) else HttpLink(server)
        except ProcessError as error:
            raise self._error(str(error)) from None
        self._is_closed = False
        self._loop = ExitStack()
        self._portal = self._loop.enter_context(start_blocking_portal(name="dockline-mcp-client"))
        self._done, self._scope = self._portal.call(lambda: (anyio.Event(), anyio.CancelScope()))
        seen, connected = Exchange(), Future[Client]()
        self._holding = self._portal.start_task_soon(self._hold, seen, connected)
        try:
            try:
                self._client = connected.result(self._start_timeout)
            except TimeoutError:
                raise self._give_up(f"did not answer within {self._start_timeout:g} s of starting") from None
            except Exception as error:
                raise self._failure(error, seen) from None
        except BaseException:
            self._close(0)
            raise
        self.legacy = self._client.protocol_version in HANDSHAKE_PROTOCOL_VERSIONS

    async def _hold(self, seen: Exchange, connected: Future[Client]) -> None:
        exchange.set(seen)
        client = Client(
            self._transport(),
            mode="legacy" if self.legacy else "auto",
            client_info=Implementation(name="dockline", version=__version__),
            validate_tool_results=False,
            cache=None,
            middleware=[_keep_result],
            elicitation_callback=self._elicitations.answer if self.can_answer else None,
            elicitation_capabilities=ElicitationCapability(form=FormElicitationCapability()),
        )
        try:
            with self._scope:
                async with client:
                    connected.set_result(client)
                    await self._done.wait()
        except Exception as error:
            if not connected.done():
                connected.set_exception(error)

    @asynccontextmanager
    async def _transport(self) -> AsyncIterator[tuple[Any, Any]]:
        """The transport's streams. It counts the server's requests for input, which the SDK declines silently."""
        deliver, watched = anyio.create_memory_object_stream[Any]()

        async def watch(incoming: Any) -> None:
            with deliver, suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
                async for item in incoming:
                    message = getattr(item, "message", None)
                    self._questions += isinstance(message, JSONRPCRequest) and message.method in QUESTIONS
                    if isinstance(message, JSONRPCNotification) and message.method in _LIST_CHANGES:
                        self._on_change(message.method)
                    await deliver.send(item)

        async with watched, self._link.open() as (incoming, outgoing), anyio.create_task_group() as tasks:
            tasks.start_soon(watch, incoming)
            yield watched, outgoing
            tasks.cancel_scope.cancel()

    @property
    def instructions(self) -> str | None:
        return self._client.instructions

    @property
    def capabilities(self) -> dict[str, bool]:
        """Which of tools, prompts and resources the server has, and whether it reports changes to each list."""
        offered = {kind: getattr(self._client.server_capabilities, kind) for kind in _LISTS}
        return {kind: bool(capability.list_changed) for kind, capability in offered.items() if capability is not None}

    def subscribe(self, on_change: Callable[[str], object]) -> None:
        """Reports changed lists from now on, in place of any earlier subscriber."""
        self._on_change = on_change
        wanted: dict[str, Any] = {f"{kind}_list_changed": True for kind, does in self.capabilities.items() if does}
        if self.legacy or self._listening or not wanted:
            return
        settled = threading.Event()

        async def listen() -> None:
            # A server that cannot report changes is still of use.
            with suppress(Exception):
                async with self._client.listen(**wanted) as subscription:
                    settled.set()
                    async for _ in subscription:
                        pass
            settled.set()

        self._listening = self._portal.start_task_soon(listen)
        settled.wait(_SUBSCRIBE_SECONDS)

    def list_tools(self) -> list[dict[str, Any]]:
        """The tools of every page, as the server wrote them."""
        tools: list[dict[str, Any]] = []
        cursors: list[str | None] = [None]
        while len(cursors) <= MAX_PAGES:
            seen = Exchange()
            try:
                self._request(lambda: self._client.list_tools(cursor=cursors[-1]), seen, self._start_timeout)
            except TimeoutError:
                raise self._give_up(f"did not list its tools within {self._start_timeout:g} s") from None
            except Exception as error:
                raise self._failure(error, seen, "could not list its tools: it ") from None
            tools += seen.result["tools"]
            if (cursor := seen.result.get("nextCursor")) is None:
                return tools
            if cursor in cursors:
                raise self._error("lists its tools in a loop: it gave the same nextCursor twice")
            cursors.append(cursor)
        raise self._error(f"lists more than {MAX_PAGES:,} pages of tools")

    def call_tool(
        self,
        tool: str,
        arguments: dict[str, Any],
        *,
        meta: Mapping[str, Any] | None = None,
        timeout: float = 60,
        on_progress: Callable[[dict[str, Any]], object] | None = None,
        on_question: Callable[[str], ApprovalAnswer] | None = None,
    ) -> dict[str, Any] | None:
        """The server's answer in MCP's JSON, `{"result": ...}` or `{"error": ...}`, or None if none came in time.

        The stateless protocol repeats a call to answer its question. That is one call here.
        """

        async def report(progress: float, total: float | None, message: str | None) -> None:
            fields = {"progress": progress, "total": total, "message": message}
            if on_progress:
                on_progress({key: value for key, value in fields.items() if value is not None})

        options: dict[str, Any] = {"meta": meta, "progress_callback": report if on_progress else None}
        self._elicitations.on_question, self._elicitations.problem = on_question, None
        try:
            answer = self._answer(
                lambda: self._client.call_tool(tool, arguments, **options), [tool, arguments, meta], timeout
            )
        finally:
            self._elicitations.on_question = None
        if answer and answer.get("result", {}).get("isError"):
            self._refuse_if_unable_to_ask(str(answer))
        return answer

    def _refuse_if_unable_to_ask(self, error: str) -> None:
        if self.can_answer and NO_WAY_TO_ASK.search(error):
            self.needs_handshake = not self.legacy
            raise self._error(CANNOT_SEND_QUESTIONS if self.legacy else NEEDS_HANDSHAKE)

    def request(self, method: str, params: dict[str, Any], timeout: float) -> dict[str, Any] | None:
        """Reads a resource or a prompt, or every page of a list of them. It answers as `call_tool` does."""
        client, meta = self._client, params.get("_meta")
        if method == "resources/read":
            return self._answer(lambda: client.read_resource(params["uri"], meta=meta), params, timeout)
        if method == "prompts/get":
            return self._answer(
                lambda: client.get_prompt(params["name"], params.get("arguments"), meta=meta), params, timeout
            )
        key = LIST_METHODS[method]
        listers = {"resources": client.list_resources, "resourceTemplates": client.list_resource_templates}
        list_page, items, cursor = listers.get(key, client.list_prompts), [], None
        for _ in range(MAX_PAGES):
            answer = self._answer(partial(list_page, cursor=cursor, meta=meta), params, timeout)
            if answer is None or "error" in answer:
                return answer
            items += answer["result"][key]
            if (cursor := answer["result"].get("nextCursor")) is None:
                return {"result": {key: items}}
        raise self._error(f"answers {method} with more than {MAX_PAGES:,} pages")

    def _answer(self, send: Callable[[], Awaitable[object]], sent: Any, timeout: float) -> dict[str, Any] | None:
        try:
            json.dumps(sent, ensure_ascii=False, allow_nan=False).encode()
        except ValueError:
            raise self._error("cannot be sent this call: JSON in UTF-8 has no NaN and no lone surrogate") from None
        seen, questions, answered = Exchange(), self._questions, self._elicitations.answered
        answer: dict[str, Any] | None = None
        try:
            self._request(send, seen, timeout)
            answer = {"result": seen.result}
        except TimeoutError:
            if failure := self._link.failure():
                raise self._error(failure) from None
        except Exception as error:
            self._refuse_if_unable_to_ask(str(error))
            if self._elicitations.problem is None and (answer := answer_in(error, seen)) is None:
                raise self._failure(error, seen) from None
        if self._elicitations.problem or self._questions - questions > self._elicitations.answered - answered:
            raise self._error(self._elicitations.problem or ASKED_FOR_INPUT)
        return answer

    def _request(self, send: Callable[[], Awaitable[object]], seen: Exchange, timeout: float) -> None:
        async def request() -> None:
            exchange.set(seen)
            with anyio.fail_after(timeout):
                await send()

        try:
            self._portal.call(request)
        except CancelledError:
            raise ConnectionAbortedError from None

    def _failure(self, error: Exception, seen: Exchange, doing: str = "") -> ServiceError:
        if self._is_closed:
            return self._error("was disconnected before it answered")
        gone = self._link.failure(EXIT_SECONDS if is_disconnection(error) else 0)
        return self._error(gone or doing + cause_of(error, seen))

    def _give_up(self, cause: str) -> ServiceError:
        return self._error(self._link.give_up(cause) if isinstance(self._link, StdioLink) else cause)

    def _error(self, cause: str) -> ServiceError:
        return ServiceError(f"{self.name} {cause}")

    @property
    def is_running(self) -> bool:
        return not self._is_closed and self._link.failure() is None

    def close(self) -> None:
        """Disconnects. Running calls end with a ServiceError, and a process is killed if it does not exit soon."""
        self._close(EXIT_SECONDS)

    def _close(self, grace: float) -> None:
        def finish() -> None:
            self._done.set()
            self._scope.deadline = anyio.current_time() + grace

        with self._closing:
            if self._is_closed:
                return
            self._is_closed = True
            try:
                if self._listening:
                    self._listening.cancel()
                self._portal.call(finish)
                self._holding.result()
                self._portal.call(self._portal.stop, True)
                self._loop.close()
            finally:
                self._link.close(grace)
