import threading

import pytest

from dockline.agents.programs.worker import ToolClient
from tests.http_stub import serving
from tests.own_agent import ASK, suite
from tests.support import read_report


def look_up(request):
    found = ToolClient(**request["mcp"]).call("inventory.lookup", sku="WIDGET-100")
    return {"text": f"{found.value['quantity']} left", "outcome": "answer"}


def test_each_turn_is_a_post_with_the_suites_headers(cli, monkeypatch):
    monkeypatch.setenv("BOT_TOKEN", "bot-0123456789\n")
    with serving(look_up) as bot:
        agent = {"url": f"{bot.url}/chat", "headers": {"Authorization": "Bearer ${BOT_TOKEN}"}}
        suite(agent, [ASK | {"expect": {"outcome": "answer", "says": "50"}}])
        assert (cli("run").code, cli("run").code) == (0, 0)
    first, second = bot.seen
    assert (first["path"], first["headers"]["Authorization"]) == ("/chat", "Bearer bot-0123456789")
    assert first["body"]["prompt"] == ASK["prompt"]
    assert first["body"]["conversation_id"] != second["body"]["conversation_id"]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((500, {}, "bad key bot-0123456789"), "HTTP 500: bad key [secret]"),
        ((307, {"Location": "/elsewhere"}, ""), "HTTP 307"),
        ((200, {"Content-Type": "text/event-stream"}, "data: Aisle\n\ndata: -Z\n\n"), "event stream"),
        ((200, {}, ""), "answer is empty"),
    ],
)
def test_any_other_answer_is_an_error(cli, answer, cause):
    with serving(lambda _: answer) as bot:
        suite({"url": bot.url, "headers": {"X-Api-Key": "bot-0123456789"}})
        assert cli("run").code == 3
    assert cause in read_report()["results"][0]["error"]


def test_a_service_that_is_down_is_an_error(cli):
    with serving(look_up) as bot:
        suite({"url": bot.url})
    assert cli("run").code == 3
    assert "gave no answer: ConnectError" in read_report()["results"][0]["error"]


def test_a_service_that_hangs_times_out(cli):
    case_is_over = threading.Event()
    with serving(lambda _: case_is_over.wait(60) and "late") as bot:
        suite({"url": bot.url, "timeout": 0.5})
        assert cli("run").code == 3
        case_is_over.set()
    assert "timed out: no reply within 0.5 s" in read_report()["results"][0]["error"]
