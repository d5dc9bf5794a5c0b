"""What Dockline's HTTP clients share: checking a URL, limiting a response's size, and retrying a request."""

import random
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from urllib.parse import urlsplit

import httpx2

_FIRST_WAIT_SECONDS, _LONGEST_BACKOFF_SECONDS, _LONGEST_RETRY_AFTER_SECONDS = 0.5, 8, 120


def is_http_url(text: str) -> bool:
    try:
        parts = urlsplit(text)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def is_remote(host: str | None) -> bool:
    """Whether the environment's proxy settings should apply. A proxy cannot reach this machine's own ports."""
    return host not in ("localhost", "127.0.0.1", "::1")


def read_body(response: httpx2.Response, limit_mib: int) -> bytes | None:
    """The body of a streamed response, or None if it exceeds the limit."""
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limit_mib << 20:
            return None
    return bytes(body)


def send_with_retries(client: httpx2.Client, request: httpx2.Request, max_retries: int) -> httpx2.Response:
    """Retries as OpenAI's SDK does. Returns the last response unread, so the caller must close it."""
    for attempt in range(max_retries):
        requested_wait = 0.0
        with suppress(httpx2.TransportError):
            response = client.send(request, stream=True)
            requested_wait = _requested_wait(response.headers)
            if not _is_retryable(response) or requested_wait > _LONGEST_RETRY_AFTER_SECONDS:
                return response
            response.close()
        backoff = min(_FIRST_WAIT_SECONDS * 2 ** min(attempt, 10), _LONGEST_BACKOFF_SECONDS)
        time.sleep(requested_wait if requested_wait > 0 else backoff * random.uniform(0.75, 1))
    return client.send(request, stream=True)


def _is_retryable(response: httpx2.Response) -> bool:
    by_status = response.status_code in (408, 409, 429) or response.status_code >= 500
    advice = response.headers.get("x-should-retry")
    return not response.is_success and advice != "false" and (advice == "true" or by_status)


def _requested_wait(headers: httpx2.Headers) -> float:
    """The seconds that the server asks the client to wait, or 0 if it does not say."""
    for name, per_second in (("retry-after-ms", 1000), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) / per_second) >= 0:
                return seconds
    with suppress(KeyError, ValueError, OverflowError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0
