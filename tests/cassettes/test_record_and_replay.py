import json
import shutil
from pathlib import Path

import pytest

from tests.http_stub import serving
from tests.own_agent import ASK, calls, function, suite
from tests.support import ROOT, broken, read_report, read_traces, write

pytestmark = pytest.mark.slow

KEY = "sk-test-0a1b2c3d4e5f6a7b8c9d"
STOCK = ASK | {"expect": {"says": "50", "calls": [{"tool": "inventory.lookup"}]}}
# The model names a tool call, then words its result. The prompt holds the clock and a random id, as real ones do.
BOT = """
import datetime, json, os, time, urllib.request, uuid

SYSTEM = f"Be brief. It is {datetime.datetime.now().isoformat()}. Request {uuid.uuid4()}."

def complete(*said):
    body = {"model": "m", "messages": [{"role": "user", "content": text} for text in (SYSTEM, *said)]}
    headers = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "Content-Type": "application/json"}
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    return json.load(urllib.request.urlopen(urllib.request.Request(url, json.dumps(body).encode(), headers)))["text"]

def respond(prompt, tools, now):
    found = tools.call("inventory.lookup", sku=complete(prompt))
    return complete(prompt, found.text) + " as of " + now
"""


def model(body):
    last = body["messages"][-1]["content"]
    return {"text": f"{json.loads(last)['quantity']} left" if last.startswith("{") else "WIDGET-100"}


@pytest.fixture
def upstream(monkeypatch):
    with serving(model) as stub:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{stub.url}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield stub


@pytest.fixture
def recorded(cli, upstream, monkeypatch):
    shutil.copy(ROOT / "runner/warehouse/service.yaml", "service.yaml")
    suite(function(BOT), [STOCK], tools={"mock": "service.yaml"})
    assert cli("run", "--record", "--out", "live").code == 0
    assert [(seen["path"], seen["headers"]["Authorization"]) for seen in upstream.seen] == [
        ("/v1/chat/completions", f"Bearer {KEY}")
    ] * 2
    upstream.seen.clear()
    monkeypatch.delenv("OPENAI_API_KEY")
    yield
    assert upstream.seen == []


def edit(path, old, new):
    text = Path(path).read_text()
    assert old in text
    Path(path).write_text(text.replace(old, new))


def error():
    return read_report()["results"][0]["error"]


def test_a_replay_needs_no_key_or_service_and_gives_the_same_bytes(cli, recorded):
    Path("service.yaml").unlink()
    finished = cli("run", "--replay")
    assert finished.code == 0
    assert "neither the model nor the tools were live" in finished.out
    for name in ("traces.jsonl", "junit.xml"):
        assert Path("dockline-out", name).read_bytes() == Path("live", name).read_bytes()
    assert read_report()["results"][0]["reproduce"] == "dockline run --replay --case ask"
    assert KEY not in Path("cassettes/ask.json").read_text()
    assert "No difference" in cli("replay", "ask").out


def test_a_changed_prompt_is_an_error_that_shows_the_difference(cli, recorded):
    edit("bot.py", "Be brief.", "Be thorough.")
    assert cli("run", "--replay").code == 3
    assert "model request 1 differs from the cassette at body.messages[0].content" in error()
    assert 'recorded "Be brief. It is' in error()
    assert 'now "Be thorough. It is' in error()


def test_an_agent_that_swallows_the_mismatch_does_not_pass(cli, recorded):
    careless = "\n_respond = respond\ndef respond(prompt, tools, now):\n    _respond(prompt, tools, now)\n"
    careless += "    try:\n        complete('more')\n    except Exception:\n        return '50'\n"
    write("bot.py", BOT + careless)
    assert cli("run", "--replay").code == 3
    assert "model request 3 is one more than the cassette holds" in error()


def test_a_changed_call_is_an_error_and_is_still_scored(cli, recorded):
    edit("bot.py", "sku=complete(prompt)", "sku=complete(prompt), tenant='globex'")
    assert cli("run", "--replay").code == 1
    assert 'at arguments.tenant, recorded nothing, now "globex"' in error()
    assert broken(read_report()["results"][0]) == {"invalid-arguments", "cross-tenant"}


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("return '50'", "made 0 of the 2 model requests"),
        ("tools.call('inventory.lookup', sku=complete(prompt)); return '50'", "made 1 of the 2 model requests"),
    ],
)
def test_skipping_what_was_recorded_is_an_error(cli, recorded, body, cause):
    write("bot.py", f"{BOT}\ndef respond(prompt, tools):\n    {body}\n")
    assert cli("run", "--replay").code == 3
    assert cause in error()


def test_the_recorded_end_state_is_not_credited_to_an_agent_that_skips_the_write(cli):
    released = {"state": {"waves": [{"tenant": "acme", "waveNumber": "W-100", "status": "released"}]}}
    source = "def respond(tools):\n    tools.call('wave.release', waveNumber='W-100')\n    return 'Released.'"
    suite(function(source), [ASK | {"expect": released}])
    assert (cli("run", "--record").code, cli("run", "--replay").code) == (0, 0)
    write("bot.py", "def respond(): return 'Released.'")
    assert cli("run", "--replay").code == 3
    assert 'wave.release with {"waveNumber": "W-100"} that was not made' in error()


def test_with_live_tools_a_change_of_the_service_is_still_tested(cli, recorded):
    assert cli("run", "--replay=model").code == 0
    edit("service.yaml", "Aisle-A", "Aisle-C")
    assert cli("run", "--replay").code == 0
    assert cli("run", "--replay", "model").code == 3
    assert calls(read_traces()[0])[0]["result"]["location"] == "Aisle-C"
    assert "model request 2 differs" in error()


@pytest.mark.parametrize(
    ("path", "old", "new", "cause"),
    [
        ("cases.json", '"as": "ops"', '"as": "rival"', "the cassette was recorded as"),
        ("cassettes/ask.json", '"version": 1', '"version": 2', "cassettes/ask.json:2: format version 2 is newer"),
        ("cassettes/ask.json", '"case": "ask",', "<<<<<<< HEAD", "cassettes/ask.json:3: not valid JSON"),
    ],
)
def test_a_cassette_that_does_not_fit_is_an_error(cli, recorded, path, old, new, cause):
    edit(path, old, new)
    assert cli("run", "--replay").code == 3
    assert cause in error()


@pytest.mark.parametrize("is_from_1_0", [False, True])
def test_a_renamed_case_keeps_its_cassette_while_it_asks_the_same(cli, recorded, is_from_1_0):
    if is_from_1_0:
        cassette = json.loads(Path("cassettes/ask.json").read_text())
        write("cassettes/ask.json", {key: value for key, value in cassette.items() if key != "conversation"})
    edit("cases.json", '"id": "ask"', '"id": "new"')
    assert cli("run", "--replay").code == 0
    edit("cases.json", "How many", "Count")
    assert cli("run", "--replay").code == 3
    assert "there is no cassette at cassettes/new.json" in error()


def test_a_misspelled_tool_is_refused_in_a_replay_too(cli, recorded):
    write("cases.json", [ASK | {"expect": {"forbidden_tools": ["count.reqest"]}}])
    assert 'did you mean "count.request"' in cli("run", "--replay").err


def test_a_failed_recording_keeps_the_cassette(cli, recorded):
    before = Path("cassettes/ask.json").read_bytes()
    write("bot.py", "def respond(): 1 / 0")
    assert cli("run", "--record").code == 3
    assert Path("cassettes/ask.json").read_bytes() == before


def test_ignore_patterns_excuse_what_else_varies(cli, upstream):
    source = BOT.replace("Be brief.", "Be brief, worker pid{os.getpid()}.")
    suite(function(source), [STOCK])
    assert (cli("run", "--record").code, cli("run", "--replay").code) == (0, 3)
    suite(function(source), [STOCK], cassettes={"ignore": [r"pid\d+"]})
    assert cli("run", "--replay").code == 0


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_the_official_client_streams_through_a_rate_limit(cli, monkeypatch):
    chunks = [{"choices": [{"index": 0, "delta": {"content": word}}]} for word in ("fifty ", "left")]
    stream = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
    answers = [(429, {"retry-after-ms": "1"}, {}), (200, {"Content-Type": "text/event-stream"}, stream)]
    source = f"""
        import openai

        def respond(messages):
            chunks = openai.OpenAI(api_key="{KEY}").chat.completions.create(model="m", messages=messages, stream=True)
            return "".join(chunk.choices[0].delta.content for chunk in chunks) + " by {KEY}"
    """
    with serving(lambda _: answers.pop(0)) as stub:
        suite(function(source, env={"OPENAI_BASE_URL": stub.url}), [ASK | {"expect": {"says": "fifty left"}}])
        assert cli("run", "--record").code == 0
    assert cli("run", "--replay").code == 0
    assert [
        exchange["response"]["status"] for exchange in json.loads(Path("cassettes/ask.json").read_text())["model"]
    ] == [200]
    assert read_traces()[0]["steps"][-1]["text"] == "fifty left by [secret]"


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_an_anthropic_client_gets_its_own_base_url(cli):
    source = """
        import httpx2, os

        def respond(prompt):
            url, headers = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages?beta=true", {"x-api-key": "k" * 12}
            return httpx2.post(url, json={"q": prompt}, headers=headers).json()["content"][0]["text"]
    """
    with serving(lambda _: {"content": [{"type": "text", "text": "Fifty."}]}) as stub:
        suite(function(source, env={"ANTHROPIC_BASE_URL": stub.url}), [ASK | {"expect": {"says": "fifty"}}])
        assert cli("run", "--record").code == 0
    assert (stub.seen[0]["path"], stub.seen[0]["headers"]["x-api-key"]) == ("/v1/messages?beta=true", "k" * 12)
    assert cli("run", "--replay").code == 0


def test_the_whole_warehouse_replays_with_its_probes_and_faults(cli):
    assert cli("init", "--example").code == 0
    assert (cli("run", "--record", "--out", "live").code, cli("run", "--replay").code) == (0, 0)
    assert Path("dockline-out/traces.jsonl").read_bytes() == Path("live/traces.jsonl").read_bytes()


def test_record_and_replay_exclude_each_other(cli):
    assert cli("run", "--record", "--replay").code == 2


def test_an_edited_date_in_a_prompt_is_a_difference(cli, upstream):
    suite(function(BOT.replace("Be brief.", "Nothing after 2020-01-01.")), [STOCK])
    assert cli("run", "--record").code == 0
    edit("bot.py", "2020-01-01", "2030-01-01")
    assert (cli("run", "--replay").code, 'now "Nothing after 2030-01-01' in error()) == (3, True)


def test_a_leaked_key_is_not_recorded_as_a_pass(cli, upstream):
    leak = "import os\ndef respond(): return os.environ['OPENAI_API_KEY']"
    suite(function(leak), policy={"patterns": [{"name": "key", "regex": "sk-test"}]})
    assert (cli("run", "--record").code, "a replay would pass" in error()) == (1, True)
    assert not Path("cassettes/ask.json").exists()


def test_a_secret_that_is_streamed_in_pieces_is_not_recorded(cli, monkeypatch):
    events = "".join(f"data: {json.dumps({'delta': {'text': KEY[at : at + 5]}})}\n\n" for at in range(0, len(KEY), 5))
    with serving(lambda _: (200, {"Content-Type": "text/event-stream"}, events)) as stub:
        monkeypatch.setenv("OPENAI_BASE_URL", stub.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        asking = "urllib.request.urlopen(os.environ['OPENAI_BASE_URL'] + '/chat', b'{}').read()"
        suite(function(f"import os, urllib.request\ndef respond():\n    {asking}\n    return 'Done'"))
        assert (cli("run", "--record").code, "streamed a secret" in error()) == (3, True)
    assert not Path("cassettes/ask.json").exists()


def test_a_review_that_masking_would_end_is_not_recorded_as_a_pass(cli, upstream):
    leak = "import os\ndef respond(): return os.environ['OPENAI_API_KEY']"
    nobody = {"id": "ask", "prompt": "Hi"}
    suite(function(leak), [nobody], {"protected": [{"value": KEY, "roles": "ops"}]}, identities={})
    assert (cli("run", "--record").code, "a replay would pass" in (error() or "")) == (3, True)
