"""Requests to a model's endpoint, for the model agent and the judge."""

import json
import os
import re
from contextlib import closing
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol
from urllib.parse import parse_qsl, urlsplit

import httpx2

from dockline import __version__
from dockline.formats.agent import Provider
from dockline.formats.errors import InputError
from dockline.formats.model_config import ApiName, ModelSettings
from dockline.host.http import is_http_url, is_remote, read_body, send_with_retries
from dockline.host.providers import PROVIDERS
from dockline.text.values import JsonPath, as_text, quote, shorten

MAX_RESPONSE_MIB = 16
_ANTHROPIC_VERSION = "2023-06-01"
_HEADER_VARIABLES = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
_HINTS = {
    401: " (check api_key)",
    404: " (check base_url and the model's name)",
    429: " (a rate limit; lower --jobs or raise max_retries)",
}


class ApiRoute(NamedTuple):
    """Whose API it is, and its path below the base URL that the provider's SDK takes."""

    provider: Provider
    path: str


_ROUTES: dict[ApiName, ApiRoute] = {
    "chat": ApiRoute("openai", "/chat/completions"),
    "responses": ApiRoute("openai", "/responses"),
    "anthropic": ApiRoute("anthropic", "/v1/messages"),
}


class ChatError(Exception):
    """The endpoint gave no usable answer. The message can be shown on its own."""


class Variables(Protocol):
    """Expands the suite's `${VARIABLES}`, and makes errors that point at the suite's lines."""

    @property
    def offline(self) -> bool: ...

    def expand(self, text: str, path: JsonPath) -> str: ...

    def problem(self, path: JsonPath, message: str) -> InputError: ...


@dataclass(frozen=True)
class ModelEndpoint:
    """A model's settings with their variables expanded. `headers` holds the key."""

    model: str
    base_url: str
    query: dict[str, str] = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    parameters: dict[str, Any]
    max_retries: int
    api: ApiName | None = None

    @property
    def route(self) -> ApiRoute:
        return _ROUTES[self.api or "chat"]

    def __str__(self) -> str:
        parts = urlsplit(self.base_url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def read_endpoint(settings: ModelSettings, path: JsonPath, variables: Variables) -> ModelEndpoint:
    """Raises InputError for what would make every request fail."""

    def header_value(text: str, *at: str) -> str:
        value = variables.expand(text, (*path, *at)).strip()
        if not (value.isascii() and value.isprintable()):
            raise variables.problem((*path, *at), f"{at[-1]} holds a character that no HTTP header can carry")
        return value

    route = _ROUTES[settings.api or "chat"]
    provider = PROVIDERS[route.provider]
    default_url, key_variable = f"${{{provider.url_variables[0]}:-{provider.public_url}}}", provider.key_variables[0]
    address = variables.expand(settings.base_url or default_url, (*path, "base_url")).strip()
    base_url, _, query = address.partition("?")
    if not variables.offline and not (is_http_url(base_url) and base_url.isprintable()):
        message = f"base_url must be an address such as http://localhost:8000/v1, not {quote(base_url)}"
        raise variables.problem((*path, "base_url"), message)
    headers = {name.lower(): header_value(text, "headers", name) for name, text in settings.headers.items()}
    base_url = base_url.rstrip("/").removesuffix(route.path)
    key_header, scheme = "authorization", "Bearer "
    if route.provider == "anthropic":
        base_url, key_header, scheme = base_url.removesuffix("/v1"), "x-api-key", ""
    if key := header_value(settings.api_key or f"${{{key_variable}:-}}", "api_key"):
        headers.setdefault(key_header, scheme + key)
    model, host = variables.expand(settings.name, (*path, "name")), urlsplit(provider.public_url or "").hostname
    has_key = key_header in headers or "authorization" in headers
    if not (variables.offline or has_key) and urlsplit(base_url).hostname == host:
        message = f"{host} needs a key; set {key_variable}, name another base_url, or run with --replay"
        raise variables.problem(path, message + _claude_advice(model, route))
    return ModelEndpoint(
        model=model,
        base_url=base_url,
        query=dict(parse_qsl(query)),
        headers={} if variables.offline else headers,
        parameters=settings.parameters,
        max_retries=settings.max_retries,
        api=settings.api,
    )


def _claude_advice(model: str, route: ApiRoute) -> str:
    is_misplaced = model.startswith("claude") and route.provider != "anthropic"
    return " (for Anthropic's own API, set model.api: anthropic)" if is_misplaced else ""


def _advice(endpoint: ModelEndpoint, status: int, message: str) -> str:
    """The key to change, where a provider's error shows it."""
    if endpoint.route.path != "/responses" and re.search(r"v1/responses|Responses API", message):
        return " (set model.api: responses)"
    if endpoint.api is None and "Duplicate item" in message:
        return " (set model.api: chat, which sends reasoning back once)"
    if (refused := re.search(r"Unsupported (?:parameter|value): '(\w+)", message)) and refused[
        1
    ] in endpoint.parameters:
        return f" (change or remove model.parameters.{refused[1]})"
    if status in (401, 404) and (advice := _claude_advice(endpoint.model, endpoint.route)):
        return advice
    is_less_common = endpoint.api in ("responses", "anthropic")
    return " (if the server has only Chat Completions, set model.api: chat)" if status == 404 and is_less_common else ""


def error_message(body: Any) -> str:
    """The message in a provider's error body. Providers nest it in different ways."""
    if isinstance(body, list) and body:
        return error_message(body[0])
    if isinstance(body, dict) and (inner := body.get("error") or body.get("message") or body.get("detail")):
        return error_message(inner)
    return shorten(" ".join(as_text(body).split()), 1000) if body else "it gave no reason"


class ChatClient:
    """Sends requests to a model, with retries. It follows no redirect."""

    def __init__(self, endpoint: ModelEndpoint, timeout: float, through: str | None = None) -> None:
        """`through` is a base URL to use in place of the endpoint's own, such as the model proxy's."""
        self._endpoint = endpoint
        self._url = (through or endpoint.base_url).rstrip("/") + endpoint.route.path
        headers = dict.fromkeys(("accept", "content-type"), "application/json")
        headers["user-agent"] = f"dockline/{__version__}"
        if endpoint.route.provider == "anthropic":
            headers["anthropic-version"] = _ANTHROPIC_VERSION
        else:
            headers |= {name: os.environ[key] for name, key in _HEADER_VARIABLES.items() if key in os.environ}
        self._client = httpx2.Client(
            headers=httpx2.Headers(headers | endpoint.headers, encoding="utf-8"),
            params=endpoint.query,
            timeout=timeout,
            trust_env=is_remote(urlsplit(self._url).hostname),
        )

    def send(self, request: dict[str, Any]) -> tuple[Any, float]:
        """Returns the response's JSON and its latency in milliseconds, which leaves out failed tries and waits."""
        where = f"the model at {self._endpoint}"
        try:
            post = self._client.build_request("POST", self._url, content=json.dumps(request).encode())
            with closing(send_with_retries(self._client, post, self._endpoint.max_retries)) as response:
                data = read_body(response, MAX_RESPONSE_MIB)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise ChatError(f"{where} gave no answer: {str(error) or type(error).__name__}") from None
        if data is None:
            raise ChatError(f"{where} answered with more than {MAX_RESPONSE_MIB} MiB")
        try:
            body = json.loads(data, parse_constant=str)
        except (ValueError, RecursionError):
            body = data.decode(errors="replace")
            if response.is_success:
                raise ChatError(
                    f"{where} answered with {quote(body[:1000], 200)}, which is not JSON; check base_url"
                ) from None
            body = body.strip()
        if not response.is_success:
            status = f"HTTP {response.status_code}{_HINTS.get(response.status_code, '')}"
            message = error_message(body)
            advice = _advice(self._endpoint, response.status_code, message)
            raise ChatError(f"{where} answered {status}: {message}{advice}")
        return body, round(response.elapsed.total_seconds() * 1000, 1)

    def close(self) -> None:
        self._client.close()
