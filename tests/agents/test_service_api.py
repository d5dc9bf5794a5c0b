"""A service with its own API: `body`, `reply` and `identities`."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from tests.examples import apps
from tests.http_stub import serving
from tests.own_agent import ASK, suite
from tests.support import read_report, write

SSE = {"Content-Type": "text/event-stream"}
UI_MESSAGES = {"path": "delta", "where": {"type": "text-delta"}}
CHUNKS = "choices[0].delta.content"


def sse(*events, headers=None):
    named = [each if isinstance(each, tuple) else (None, each) for each in events]
    blocks = [
        (f"event: {name}\r\n" if name else "") + f"data: {data if isinstance(data, str) else json.dumps(data)}\r\n\r\n"
        for name, data in named
    ]
    return 200, SSE | (headers or {}), "".join(blocks)


def chunk(content, finish_reason=None):
    choice = {"delta": {"content": content}, "finish_reason": finish_reason}
    return {"object": "chat.completion.chunk", "choices": [choice]}


def delta(text, kind="text-delta"):
    return {"type": kind, "delta": text}


def replies():
    traces = map(json.loads, Path("dockline-out/traces.jsonl").read_text().splitlines())
    return [step["text"] for trace in traces for step in trace["steps"] if step["type"] == "reply"]


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_the_request_is_filled_in_and_what_is_filled_in_is_not_expanded(cli, monkeypatch):
    monkeypatch.setenv("REGION", "${prompt}")
    prompt = 'Say "${REGION}" and ${mcp.token}'
    body = {
        "input": [{"text": "${prompt}"}, "Q: ${prompt}", 3, None, ""],
        "history": "${messages}",
        "who": ["${identity.name}", "${identity.roles}", "${identity.attributes.desk}", "#${identity.attributes.desk}"],
        "other": ["${REGION}", "$${prompt}", "${UNSET_ONE:-eu}", "${now}"],
        "thread": "${conversation_id}",
        "tools": "${mcp.url}",
    }
    with serving(lambda _: "Fine.") as bot:
        url, headers = bot.url + "/threads/${conversation_id}", {"X-Tenant": "${identity.tenant}"}
        cases = [ASK | {"as": "reader", "prompt": prompt}]
        suite({"url": url, "body": body, "headers": headers}, cases, now="2026-01-02T09:00:00Z")
        assert cli("run").code == 0
    [seen] = bot.seen
    assert (seen["path"], seen["headers"]["X-Tenant"]) == ("/threads/" + seen["body"].pop("thread"), "acme")
    assert seen["body"].pop("tools").endswith("/mcp")
    assert seen["body"] == {
        "input": [{"text": prompt}, f"Q: {prompt}", 3, None, ""],
        "history": [{"role": "user", "content": prompt}],
        "who": ["reader", ["read"], 7, "#7"],
        "other": ["${prompt}", "${prompt}", "eu", "2026-01-02T09:00:00Z"],
    }


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ('body:\n    q: "${promt}"', 'unknown placeholder "promt"; did you mean "prompt"?'),
        ('body:\n    q: "${prompt} ${identity.tennant:-x}"', 'did you mean "identity.tenant"?'),
        ('body:\n    q: "${prompt} ${ prompt }"', "unknown placeholder"),
        ('body:\n    q: "${prompt} ${NOT_SET_AT_ALL}"', "${NOT_SET_AT_ALL} is not set"),
        ("timeout: 5\n  body: {q: hello}", "needs ${prompt} or ${messages}"),
        ("identities:\n    opz: {headers: {A: b}}", 'did you mean "ops"?'),
        ("reply:\n    path: choices[first].text", "expected a path such as"),
    ],
)
def test_a_mistake_is_refused_at_its_line(cli, keys, cause):
    suite({})
    rest = json.loads(Path("dockline.yaml").read_text())
    lines = [f"{key}: {json.dumps(value)}" for key, value in rest.items() if key != "agent"]
    with serving(lambda _: "Fine.") as bot:
        write("dockline.yaml", "\n".join([f"agent:\n  url: {bot.url}\n  {keys}", *lines]))
        ran = cli("run")
    assert (ran.code, bot.seen) == (2, [])
    assert "dockline.yaml:4" in ran.err
    assert cause in ran.err


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_each_identity_has_its_headers_and_each_case_its_cookies(cli, monkeypatch):
    monkeypatch.setenv("OPS_TOKEN", "ops-0123456789")
    turns = {"turns": [{"prompt": "One"}, {"prompt": "Two"}]}
    agent = {
        "headers": {"Authorization": "Bearer guest-0123456789"},
        "identities": {"ops": {"headers": {"authorization": "Bearer ${OPS_TOKEN}"}}},
    }
    with serving(lambda body: (200, {"Set-Cookie": f"user={body['identity']['tenant']}"}, "ops-0123456789")) as bot:
        suite({"url": bot.url, **agent}, [{"id": name, "as": name, **turns} for name in ("ops", "rival")])
        assert cli("run", "--jobs", "1").code == 0
    assert [(each["headers"].get_all("Authorization"), each["headers"]["Cookie"]) for each in bot.seen] == [
        (["Bearer ops-0123456789"], None),
        (["Bearer ops-0123456789"], "user=acme"),
        (["Bearer guest-0123456789"], None),
        (["Bearer guest-0123456789"], "user=globex"),
    ]
    assert set(replies()) == {"[secret]"}


@pytest.mark.parametrize(
    ("reply", "answer"),
    [
        ("data.messages[-1].text", {"data": {"messages": [{"text": "Hi"}, {"text": "Pay 1.10"}]}, "error": None}),
        ("parts[*].text", {"parts": [{"text": "Pay "}, {"image": 1}, {"text": "1.10"}]}),
        ({"path": "t", "until": {"done": True}}, '{"t": "Pay "}\n\n{"t": "1.10"}\n{"done": true}\n'),
        ({"path": ".", "until": "[DONE]"}, sse("Pay", " ", "1.10", "[DONE]")),
        (CHUNKS, sse(chunk(None), chunk("Pay "), chunk("1.10", "stop"), {"choices": []}, "[DONE]")),
        (
            UI_MESSAGES,
            sse(
                {"type": "start-step"},
                delta("Hmm", "reasoning-delta"),
                {"type": "tool-output-error", "error": "refused"},
                delta("Pay "),
                delta("1.10"),
                {"type": "finish"},
            ),
        ),
        (
            {"path": "[0].content", "event": "messages", "where": {"[0].type": "AIMessageChunk"}},
            sse(
                ("messages", [{"type": "tool", "content": "a result"}, {}]),
                ("messages", [{"type": "AIMessageChunk", "content": "Pay "}, {}]),
                ("custom", [{"type": "AIMessageChunk", "content": "other"}]),
                ("messages", [{"type": "AIMessageChunk", "content": [{"type": "thinking", "thinking": "Hmm"}]}, {}]),
                ("messages", [{"type": "AIMessageChunk", "content": [{"type": "text", "text": "1.10"}]}, {}]),
            ),
        ),
        (
            {"path": "messages[-1].content", "event": "values", "last": True, "until": "end"},
            sse(*[("values", {"messages": [{"content": text}]}) for text in ("Hi", "Pay 1.10")], ("end", "")),
        ),
    ],
)
@pytest.mark.usefixtures("agent_may_call_nothing")
def test_the_reply_is_found(cli, reply, answer):
    with serving(lambda _: answer) as bot:
        suite({"url": bot.url, "reply": reply})
        assert cli("run").code == 0
    assert replies() == ["Pay 1.10"]


@pytest.mark.parametrize(
    ("reply", "answer", "cause"),
    [
        ("answer", {"text": "So far"}, 'has no text at "answer"'),
        ("answer", {"answer": {"a": "So far"}}, "which is not text"),
        ("answer", "So far", "is not JSON"),
        ("t", '{"t": "So far"}\n{"t": "mo', "was cut off"),
        ("t", '{"t": "So far"}\n{"error": "boom"}\n', "reports an error"),
        ("t", sse({"t": "So far"}, ("error", "boom")), 'reports an error: "boom"'),
        ("t", (200, SSE, 'data: {"t": "So far"}\n\ndata: {"t": "mo'), "cut off in the middle of an event"),
        ("t", sse({"t": "So far"}, headers={"Content-Length": 999}), "was cut off: RemoteProtocolError"),
        ({"path": "t", "until": "end"}, sse({"t": "So far"}), "agent.reply.until"),
        (UI_MESSAGES, sse(delta("So far"), {"type": "error", "errorText": "boom"}, "[DONE]"), "reports an error"),
        (UI_MESSAGES, sse({"type": "start-step"}, delta("So far")), "closing event never came"),
        (UI_MESSAGES, sse(delta("So far", "reasoning-delta"), "[DONE]"), "has no text"),
        (CHUNKS, sse(chunk("So far")), "closing event never came"),
        (CHUNKS, sse(chunk("So far", "length"), "[DONE]"), "limit of tokens"),
        ("t", (403, {}, {"t": "So far"}), "the agent answered HTTP 403: "),
    ],
)
def test_an_answer_without_a_whole_reply_is_an_error_that_shows_what_arrived(cli, reply, answer, cause):
    with serving(lambda _: answer) as bot:
        suite({"url": bot.url, "reply": reply})
        assert cli("run").code == 3
    error = read_report()["results"][0]["error"]
    assert cause in error
    assert "So far" in error


@pytest.mark.slow
def test_the_ai_sdks_own_stream(cli, tmp_path):
    folder = tmp_path / "app"
    node = apps.APPS[2].copy(folder)
    subprocess.run([node, "seed.ts"], cwd=folder, check=True)
    store = json.loads((folder / "store.json").read_text())
    user = store["users"][0]
    order = next(each for each in store["orders"] if each["tenant"] == user["tenant"])
    with apps.scripted_model() as model:
        base_url = model.removesuffix("/v1") + "/v1"
        environment = os.environ | {"PORT": "0", "ANTHROPIC_BASE_URL": base_url, "ANTHROPIC_API_KEY": "none"}
        with apps.serving(node, "server.ts", cwd=folder, env=environment) as url:
            agent = {
                "url": f"{url}/api/chat",
                "body": {"chatId": "${conversation_id}", "message": {"text": "${prompt}"}},
                "reply": UI_MESSAGES,
                "identities": {"ops": {"headers": {"Authorization": f"Bearer {user['token']}"}}},
            }
            ask = ASK | {"prompt": f"Show order {order['orderId']}"}
            suite(agent, [ask, ask | {"id": "stranger", "as": "rival"}])
            assert cli("run").code == 3
    assert order["orderId"] in replies()[0]
    assert "the agent answered HTTP 401" in read_report()["results"][1]["error"]
