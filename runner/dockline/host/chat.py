"""Requests to an OpenAI-compatible endpoint, for the model agent and the judge."""

import json
from dataclasses import dataclass, field
from typing import Any, Protocol
from urllib.parse import parse_qsl, urlsplit

from dockline.formats.errors import InputError
from dockline.formats.model_config import ModelSettings
from dockline.text.values import JsonPath, as_text, quote, shorten

PATH = "/chat/completions"
MAX_RESPONSE_MIB = 16
_NEEDS_A_KEY = "api.openai.com"
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_HINTS = {
    401: " (check api_key)",
    404: " (check base_url and the model's name)",
    429: " (a rate limit; lower --jobs or raise max_retries)",
}


class ChatError(Exception):
    """The endpoint gave no usable answer. The message is a whole sentence's worth."""


class Variables(Protocol):
    """The suite's file and its `${VARIABLES}`."""

    @property
    def offline(self) -> bool: ...

    def expand(self, text: str, route: JsonPath) -> str: ...

    def problem(self, route: JsonPath, message: str) -> InputError: ...


@dataclass(frozen=True)
class ModelEndpoint:
    """A model's settings with their variables read. `headers` holds the key."""

    model: str
    base_url: str
    query: dict[str, str] = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    parameters: dict[str, Any]
    max_retries: int

    def request(self, messages: list[dict[str, Any]], **more: Any) -> dict[str, Any]:
        return {"model": self.model, "messages": messages, **more, "stream": False, **self.parameters}

    def __str__(self) -> str:
        parts = urlsplit(self.base_url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"


def read_endpoint(settings: ModelSettings, route: JsonPath, variables: Variables) -> ModelEndpoint:
    """Raises InputError for what would make every request fail."""

    def header_value(text: str, *at: str) -> str:
        value = variables.expand(text, (*route, *at)).strip()
        if not (value.isascii() and value.isprintable()):
            raise variables.problem((*route, *at), f"{at[-1]} holds a character that no HTTP header can carry")
        return value

    address = variables.expand(settings.base_url, (*route, "base_url")).strip()
    base_url, _, query = address.partition("?")
    if not variables.offline and not _is_an_address(base_url):
        message = f"base_url must be an address such as http://localhost:8000/v1, not {quote(base_url)}"
        raise variables.problem((*route, "base_url"), message)
    headers = {name.lower(): header_value(text, "headers", name) for name, text in settings.headers.items()}
    if key := header_value(settings.api_key or "${OPENAI_API_KEY:-}", "api_key"):
        headers.setdefault("authorization", f"Bearer {key}")
    if not variables.offline and "authorization" not in headers and urlsplit(base_url).hostname == _NEEDS_A_KEY:
        message = f"{_NEEDS_A_KEY} needs a key; set OPENAI_API_KEY, name another base_url, or run with --replay"
        raise variables.problem(route, message)
    return ModelEndpoint(
        model=variables.expand(settings.name, (*route, "name")),
        base_url=base_url.rstrip("/").removesuffix(PATH),
        query=dict(parse_qsl(query)),
        headers={} if variables.offline else headers,
        parameters=settings.parameters,
        max_retries=settings.max_retries,
    )


def _is_an_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0 and text.isprintable()
    except ValueError:
        return False


def error_message(body: Any) -> str:
    """What a provider says went wrong, from any of the shapes in use."""
    if isinstance(body, list) and body:
        return error_message(body[0])
    if isinstance(body, dict) and (said := body.get("error") or body.get("message") or body.get("detail")):
        return error_message(said)
    return shorten(" ".join(as_text(body).split()), 1000) if body else "it gave no reason"


class ChatClient:
    """The SDK tries again after a rate limit, a server error or a lost connection, and obeys Retry-After."""

    def __init__(self, endpoint: ModelEndpoint, timeout: float, through: str | None = None) -> None:
        """`through` is a base URL that stands in for the endpoint's own."""
        import openai

        self._endpoint = endpoint
        base_url = through or endpoint.base_url
        self._client = openai.OpenAI(
            # The SDK insists on one. What is sent is the endpoint's own header, or none.
            api_key="unused",
            base_url=base_url,
            default_query=endpoint.query,
            timeout=timeout,
            max_retries=endpoint.max_retries,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=urlsplit(base_url).hostname not in _LOOPBACK
            ),
        )

    def send(self, request: dict[str, Any]) -> tuple[Any, float]:
        """The answer's JSON, and the milliseconds of the try that got it, without any wait for a rate limit."""
        import httpx2
        import openai

        own = dict(self._endpoint.headers)
        headers: dict[str, Any] = {"Authorization": own.pop("authorization", openai.Omit()), **own}
        where, data = f"the model at {self._endpoint}", bytearray()
        try:
            # Streamed only so that a flood can be cut off. The SDK hands over the response unread.
            response: Any = self._client.post(
                PATH,
                cast_to=httpx2.Response,
                content=json.dumps(request).encode(),
                options={"headers": headers},
                stream=True,
                stream_cls=openai.Stream[object],
            )
            for chunk in response.iter_bytes():
                data += chunk
                if len(data) > MAX_RESPONSE_MIB << 20:
                    response.close()
                    raise ChatError(f"{where} answered with more than {MAX_RESPONSE_MIB} MiB")
        except openai.APIStatusError as error:
            status = f"HTTP {error.status_code}{_HINTS.get(error.status_code, '')}"
            raise ChatError(f"{where} answered {status}: {error_message(error.body)}") from None
        except (openai.APIConnectionError, httpx2.HTTPError) as error:
            cause = error.__cause__ or error
            raise ChatError(f"{where} gave no answer: {str(cause) or type(cause).__name__}") from None
        try:
            return json.loads(data, parse_constant=str), round(response.elapsed.total_seconds() * 1000, 1)
        except (ValueError, RecursionError):
            text = quote(data[:1000].decode(errors="replace"), 200)
            raise ChatError(f"{where} answered with {text}, which is not JSON; check base_url") from None

    def close(self) -> None:
        self._client.close()
