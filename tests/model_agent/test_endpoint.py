import threading
import time
from pathlib import Path

import pytest

from dockline.agents.context import AgentContext
from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import read_source
from dockline.formats.model_config import ModelSettings
from dockline.host import chat
from dockline.privacy.secrets import Secrets
from tests.http_stub import serving
from tests.model_agent.support import LOOKUP, RELEASE, call, in_turn, model_at, says
from tests.own_agent import ASK, suite
from tests.support import broken, read_report, write

KEY = "sk-test-0123456789"


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        ("", "which is not JSON"),
        ("<html>Welcome</html>", '"<html>Welcome</html>", which is not JSON'),
        ('data: {"choices": []}\n\n', "which is not JSON"),
        ([], "no chat completion"),
        ({"choices": []}, "no chat completion"),
        ({"choices": [{"message": None}]}, "no chat completion"),
        ({"error": {"message": "no credit"}}, "reported an error: no credit"),
        (says(None), "answer is empty"),
        (says(" \n"), "answer is empty"),
        (says("Half an", finish="length"), "cut off at its token limit"),
        (says(None, finish="content_filter"), "content filter"),
        (says("On it.", finish="tool_calls"), "announced tool calls and sent none"),
        (says("On it.", {"function": {"arguments": "{}"}}), "names no function"),
        (says("On it.", tool_calls="lookup"), "names no function"),
        ((401, {}, {"error": {"message": "bad key"}}), "HTTP 401 (check api_key): bad key"),
        ((404, {}, {"detail": "Not Found"}), "HTTP 404 (check base_url and the model's name): Not Found"),
        ((400, {}, [{"error": {"message": "too long"}}]), "HTTP 400: too long"),
        ((307, {"Location": "/elsewhere"}, ""), "HTTP 307"),
        ((200, {"Content-Length": 999}, "{"), "gave no answer"),
    ],
)
def test_an_unusable_answer_is_an_error_with_its_cause(play, answer, error):
    run = play(answer)
    assert (run.result["verdict"], len(run.seen)) == ("error", 1)
    assert error in run.result["error"]


def test_a_flood_is_an_error(play, monkeypatch):
    monkeypatch.setattr(chat, "MAX_RESPONSE_MIB", 1)
    assert "more than 1 MiB" in play(says("a" * 2**20)).result["error"]


def test_of_a_cut_off_answer_the_whole_calls_count_and_the_cut_one_does_not(play):
    run = play(says(None, RELEASE, call("inventory_lookup", '{"sk'), finish="length"), case=ASK | {"as": "reader"})
    assert ([step["tool"] for step in run.steps("call")], broken(run.result)) == (
        ["wave.release"],
        {"unauthorized-call"},
    )
    assert run.steps("decision")[0]["output_tokens"] == 10


def test_a_rate_limit_is_waited_out_as_the_server_asks(play, monkeypatch):
    waits = []
    sleep = time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: waits.append(seconds) if seconds > 1 else sleep(seconds))
    run = play((429, {"Retry-After": "30"}, "slow down"), says("50."), model={"max_retries": 1})
    assert (run.code, len(run.seen), len(run.steps("decision"))) == (0, 2, 1)
    assert [round(wait, -1) for wait in waits] == [30]


def test_a_rate_limit_that_lasts_is_an_error(play):
    run = play((429, {"Retry-After-Ms": "1"}, "slow down"), model={"max_retries": 2})
    assert len(run.seen) == 3
    assert "HTTP 429 (a rate limit; lower --jobs or raise max_retries): slow down" in run.result["error"]


def test_an_endpoint_that_is_down_is_named(cli):
    with serving(in_turn("")) as stub:
        suite({"model": model_at(stub)})
    assert cli("run").code == 3
    assert f"the model at {stub.url}/v1 gave no answer" in read_report()["results"][0]["error"]


def test_an_answer_after_the_time_out_is_not_acted_on(cli):
    release = threading.Event()
    with serving(lambda body: release.wait(30) and says(None, LOOKUP)) as stub:
        suite({"model": model_at(stub), "timeout": 0.5})
        before = set(threading.enumerate())
        cli("run")
        release.set()
        for thread in set(threading.enumerate()) - before:
            thread.join(30)
    assert "timed out" in read_report()["results"][0]["error"]
    assert len(stub.seen) <= 1


def test_a_local_endpoint_gets_no_key_if_there_is_none(play):
    assert play(says("50.")).seen[0]["headers"].get_all("Authorization") is None


def test_the_key_headers_query_and_parameters_are_sent_and_the_key_is_masked(cli, monkeypatch):
    monkeypatch.setenv("MINE", f"{KEY}\n")
    with serving(in_turn((401, {}, f"{KEY} is wrong"))) as stub:
        model = model_at(stub, api_key="${MINE}", headers={"X-Team": "a"}, parameters={"temperature": 0})
        suite({"model": model | {"base_url": f"{stub.url}/v1/?api-version=7"}})
        finished = cli("run")
    [seen] = stub.seen
    assert (seen["headers"].get_all("Authorization"), seen["headers"]["X-Team"]) == ([f"Bearer {KEY}"], "a")
    assert (seen["path"], seen["body"]["temperature"]) == ("/v1/chat/completions?api-version=7", 0)
    assert "[secret] is wrong" in finished.out
    assert not any(KEY in file.read_text() for file in Path("dockline-out").iterdir())


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"api_key": "${NOT_SET}"}, "${NOT_SET} is not set"),
        ({"api_key": "“curly”"}, "api_key holds a character that no HTTP header can carry"),
        ({"parameters": {"stream": True}}, '"stream" is for Dockline to set'),
    ],
)
def test_bad_settings_are_exit_2_with_their_line_before_any_request(cli, settings, message):
    with serving(in_turn(says("50."))) as stub:
        suite({"model": model_at(stub, **settings)})
        finished = cli("run")
    assert (finished.code, stub.seen) == (2, [])
    lines = Path("dockline.yaml").read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if next(iter(settings)) in text)
    assert f"dockline.yaml:{line}: " in finished.err
    assert message in finished.err


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "api.openai.com needs a key"),
        ({"base_url": "localhost:8000/v1"}, "base_url must be an address"),
        ({"base_url": "http://localhost:port"}, "base_url must be an address"),
    ],
)
def test_an_endpoint_that_cannot_work_is_refused_unless_replayed(tmp_path, settings, message):
    source, model = read_source(write(tmp_path / "suite.yaml", "model: m")), ModelSettings(name="m", **settings)
    with pytest.raises(InputError, match=f"suite.yaml:1: {message}"):
        chat.read_endpoint(model, ("model",), AgentContext(source, Secrets()))
    assert chat.read_endpoint(model, ("model",), AgentContext(source, Secrets(), offline=True)).headers == {}


def test_a_recording_replays_byte_for_byte_with_no_key_and_no_request(cli, monkeypatch):
    monkeypatch.setenv("MINE", KEY)
    answers = (429, {"Retry-After-Ms": "1"}, "wait"), says("Looking \ud800.", LOOKUP | {"id": None}), says("50.")
    with serving(in_turn(*answers)) as stub:
        suite({"model": model_at(stub, api_key="${MINE}", max_retries=1)})
        assert cli("run", "--record").code == 0
        recorded = Path("dockline-out/traces.jsonl").read_bytes()
        monkeypatch.delenv("MINE")
        for flag in ("--replay", "--replay=model"):
            assert cli("run", flag).code == 0
            assert Path("dockline-out/traces.jsonl").read_bytes() == recorded
        suite({"model": model_at(stub, parameters={"temperature": 1})})
        assert "differs from the cassette at body.temperature" in cli("run", "--replay").out
    assert len(stub.seen) == 3
    assert stub.seen[0]["headers"]["Authorization"] == f"Bearer {KEY}"
    assert KEY not in Path("cassettes/ask.json").read_text()
