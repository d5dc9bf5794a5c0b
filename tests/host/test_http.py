import time
from contextlib import closing, suppress
from email.utils import formatdate

import httpx2
import openai
import pytest

from dockline.host.chat import ChatClient, ChatError, ModelEndpoint
from dockline.host.http import send_with_retries
from tests.http_stub import serving

BACKOFF = [(0.375, 0.5), (0.75, 1)]


@pytest.fixture
def waits(monkeypatch):
    seconds = []
    monkeypatch.setattr(time, "sleep", seconds.append)
    return seconds


def dockline_asks(url, headers=None):
    headers = {name.lower(): value for name, value in (headers or {}).items()}
    with closing(ChatClient(ModelEndpoint("m", url, {}, headers, {}, 2), 5)) as client, suppress(ChatError):
        client.send({})


def the_sdk_asks(url, headers=None):
    http = httpx2.Client(trust_env=False)
    client = openai.OpenAI(api_key="none", base_url=url, max_retries=2, default_headers=headers, http_client=http)
    with client, suppress(openai.APIError):
        client.post("/chat/completions", cast_to=object, body={})


@pytest.mark.parametrize("asks", [dockline_asks, the_sdk_asks])
@pytest.mark.parametrize(
    ("status", "headers", "expected"),
    [
        *((status, {}, BACKOFF) for status in (408, 409, 429, 500, 503)),
        *((status, {}, []) for status in (200, 400, 401, 404, 422)),
        (307, {"Location": "/elsewhere"}, []),
        (400, {"x-should-retry": "true"}, BACKOFF),
        (200, {"x-should-retry": "true"}, []),
        (500, {"x-should-retry": "false"}, []),
        (503, {"Retry-After": "120"}, [(119, 120)] * 2),
        (503, {"Retry-After": "121"}, []),
        (429, {"Retry-After": "100"}, [(99, 100)] * 2),
        (429, {"Retry-After": "3600"}, []),
        (503, {"Retry-After": "30", "retry-after-ms": "7000"}, [(6, 7)] * 2),
        (503, {"Retry-After": "30", "retry-after-ms": "soon"}, [(29, 30)] * 2),
        *((503, {"Retry-After": value}, BACKOFF) for value in ("0", "-1", "nan", "soon", formatdate(0, usegmt=True))),
    ],
)
def test_retries_are_those_of_openais_sdk(waits, asks, status, headers, expected):
    with serving(lambda _: (status, headers, {})) as stub:
        asks(stub.url)
    assert len(stub.seen) == len(expected) + 1
    assert all(low <= wait <= high for wait, (low, high) in zip(waits, expected, strict=True))


def test_retry_after_may_be_a_date(waits, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: 1000.0)
    with serving(lambda _: (503, {"Retry-After": formatdate(1060, usegmt=True)}, {})) as stub:
        dockline_asks(stub.url)
    assert waits == [60, 60]


def test_a_lost_connection_is_retried_with_waits_that_grow_to_a_limit(waits):
    def drop(request):
        raise httpx2.ReadError("reset")

    with httpx2.Client(transport=httpx2.MockTransport(drop)) as client, pytest.raises(httpx2.ReadError):
        send_with_retries(client, client.build_request("POST", "http://127.0.0.1/"), 6)
    assert all(0.75 * most <= wait <= most for wait, most in zip(waits, (0.5, 1, 2, 4, 8, 8), strict=True))


@pytest.mark.parametrize("asks", [dockline_asks, the_sdk_asks])
def test_the_organization_and_project_come_from_the_environment_unless_a_header_is_given(asks, monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "project-1")
    with serving(lambda _: {}) as stub:
        asks(stub.url, {"OpenAI-Project": "project-2"})
    [seen] = stub.seen
    assert seen["headers"].get_all("OpenAI-Organization") == ["org-1"]
    assert seen["headers"].get_all("OpenAI-Project") == ["project-2"]
