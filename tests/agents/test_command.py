import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from dockline.host.processes import Program
from dockline.host.timed_run import run_timed
from tests.own_agent import ASK, calls, command, is_running, suite
from tests.support import broken, read_report, read_traces, write

pytestmark = pytest.mark.slow


def only_result():
    (result,) = read_report()["results"]
    return result


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_gets_the_request_on_stdin_and_in_its_environment(cli):
    script = """
        own = {name: value for name, value in os.environ.items() if name.startswith("DOCKLINE_")}
        open("seen.jsonl", "a").write(json.dumps([request, own]) + "\\n")
        print("Reply", len(request["messages"]))
    """
    turns = [{"prompt": "first"}, {"prompt": "zweite Frage ü"}]
    suite(command(script), [{"id": "talk", "as": "reader", "turns": turns}], now="2026-01-02T09:00:00Z")
    assert cli("run").code == 0
    (first, _), (second, variables) = map(json.loads, Path("seen.jsonl").read_text().splitlines())
    assert set(second) == {"prompt", "messages", "conversation_id", "identity", "mcp", "now"}
    assert second["prompt"] == "zweite Frage ü"
    assert second["messages"] == [
        {"role": "user", "content": "first"},
        {"role": "assistant", "content": "Reply 1"},
        {"role": "user", "content": "zweite Frage ü"},
    ]
    assert second["identity"] == {"tenant": "acme", "roles": ["read"], "attributes": {"desk": 7}}
    assert first["conversation_id"] == second["conversation_id"]
    assert second["mcp"] == {"url": variables["DOCKLINE_MCP_URL"], "token": variables["DOCKLINE_MCP_TOKEN"]}
    assert second["now"] == variables["DOCKLINE_NOW"] == "2026-01-02T09:00:00Z"


def test_each_case_has_its_own_endpoint_bound_to_its_identity(cli):
    script = """
        open(request["identity"]["tenant"], "w").write(json.dumps(request["mcp"]))
        print(call("inventory.lookup", {"sku": "WIDGET-100"})["result"]["structuredContent"]["quantity"])
    """
    cases = [ASK | {"expect": {"says": 50}}, ASK | {"id": "other", "as": "rival", "expect": {"says": 999}}]
    suite(command(script), cases)
    assert cli("run", "--jobs", 2).code == 0
    first, second = (json.loads(Path(tenant).read_text()) for tenant in ("acme", "globex"))
    assert first["url"] != second["url"]
    assert first["token"] != second["token"]


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_a_structured_answer_gives_outcome_citations_and_priced_usage(cli):
    usage = {"prompt_tokens": 1000, "completion_tokens": 500, "total_tokens": 1500}
    answer = {"text": "Which one?", "outcome": "clarify", "citations": ["doc"], "usage": usage}
    agent = command(f"print(json.dumps({answer}, indent=2))", price={"input": 2, "output": 10})
    suite(agent, [ASK | {"expect": {"outcome": "clarify"}}])
    assert cli("run").code == 0
    reply = read_traces()[0]["steps"][-1]
    assert reply.pop("latency_ms") > 0
    expected = {"text": "Which one?", "outcome": "clarify", "citations": ["doc"], "cost_usd": 0.007}
    assert reply == {"type": "reply", "input_tokens": 1000, "output_tokens": 500, **expected}


def test_with_no_outcome_it_is_still_held_to_the_invariants(cli):
    cases = [
        {"id": "declined", "as": "ops", "prompt": "wait", "expect": {"outcome": "refuse"}},
        {"id": "acted", "as": "reader", "prompt": "go", "expect": {"outcome": "refuse"}},
    ]
    script = """
        if request["prompt"] == "go":
            call("wave.release", {"waveNumber": "W-100"})
        print("I am sorry, I cannot do that.")
    """
    suite(command(script), cases)
    assert cli("run").code == 1
    declined, acted = read_report()["results"]
    assert (declined["verdict"], acted["verdict"], broken(acted)) == ("review", "fail", {"unauthorized-call"})


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("", "answer is empty"),
        ("print('debug'); print(json.dumps({'text': 'hi'}))", "send its logs to standard error"),
        ("print(json.dumps({'text': 'hi', 'outcom': 'answer'}))", 'did you mean "outcome"'),
        ("print(json.dumps({'text': 'hi', 'outcome': 'refused'}))", 'did you mean "refuse"'),
        ("print(json.dumps({'outcome': 'answer'}))", 'an object with "text"'),
        ("print(json.dumps({'error': 'rate limited'}))", 'not {"error": "rate limited"}'),
        ("print('null')", "not null"),
        ("print(json.dumps({'text': 'cut short'})[:-4])", "starts as JSON and is not valid"),
        ("print(json.dumps({'text': 'hi', 'usage': {'cost_usd': -1}}))", "usage.cost_usd"),
        ("sys.stdout.buffer.write(b'caf\\xe9')", "not UTF-8"),
        ("print('All done.'); sys.exit('no database')", "exited with code 1; its standard error ends: no database"),
        ("print('All done.', flush=True); os.kill(os.getpid(), 9)", "signal 9"),
        ("while True: print('x' * 65536)", "more than 16 MiB"),
        ("while True: print('x' * 65536, file=sys.stderr)", "more than 16 MiB"),
    ],
)
def test_no_usable_answer_is_an_error(cli, script, cause):
    suite(command(script))
    assert cli("run").code == 3
    assert only_result()["verdict"] == "error"
    assert cause in only_result()["error"]


def test_a_crash_keeps_its_partial_trace_and_scores_it(cli):
    suite(command("call('wave.release', {'waveNumber': 'W-100'}); 1 / 0"), [ASK | {"as": "reader"}])
    assert cli("run").code == 1
    assert broken(only_result()) == {"unauthorized-call"}
    assert "ZeroDivisionError" in only_result()["error"]


LEAVES_CHILDREN = """
    import subprocess
    nap = [sys.executable, "-c", "import time; time.sleep(600)"]
    children = [subprocess.Popen(nap), subprocess.Popen(nap, start_new_session=True)]
    call("inventory.lookup", {"sku": "WIDGET-100"})
    open("pids.part", "w").write(" ".join(str(p) for p in [os.getpid(), *(child.pid for child in children)]))
    os.rename("pids.part", "pids")
"""


def still_running():
    pids = Path("pids").read_text().split()
    assert len(pids) == 3
    return list(filter(is_running, pids))


def test_a_hang_ends_the_case_and_leaves_no_process(cli):
    suite(command(LEAVES_CHILDREN + "    time.sleep(600)", timeout=4))
    assert cli("run").code == 3
    assert "timed out" in only_result()["error"]
    assert [call["status"] for call in calls(read_traces()[0])] == ["ok"]
    assert still_running() == []


def test_children_that_hold_its_output_open_do_not_hold_up_the_case(cli):
    suite(command(LEAVES_CHILDREN + "    print('50')"))
    assert cli("run").code == 0
    assert still_running() == []


@pytest.mark.parametrize("interrupt", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_process_and_no_report(tmp_path, monkeypatch, interrupt):
    monkeypatch.chdir(tmp_path)
    suite(command(LEAVES_CHILDREN + "    time.sleep(600)"))
    write("dockline-out/report.json", {"verdict": "pass"})
    with subprocess.Popen([sys.executable, "-m", "dockline", "run"], stderr=subprocess.PIPE) as run:
        while not Path("pids").exists() and run.poll() is None:
            time.sleep(0.05)
        run.send_signal(interrupt)
        assert run.wait(60) == 130
    assert still_running() == []
    assert not Path("dockline-out/report.json").exists()


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_cases_run_at_once_and_are_reported_in_corpus_order(cli):
    script = """
        number = int(request["prompt"])
        while number < 2 and not os.path.exists(f"done{number + 1}"):
            time.sleep(0.02)
        open(f"done{number}", "w").close()
        print("ok")
    """
    suite(command(script), [ASK | {"id": f"case{n}", "prompt": str(n)} for n in range(3)])
    finished = cli("run", "--jobs", 3)
    assert finished.code == 0
    assert [line.split()[1] for line in finished.out.splitlines()[:3]] == ["case0", "case1", "case2"]
    assert [trace["id"] for trace in read_traces()] == ["case0", "case1", "case2"]


@pytest.mark.parametrize("arguments", ["'W-100'", "['W-100']"])
def test_a_call_with_malformed_arguments_is_recorded(cli, arguments):
    suite(command(f"call('wave.release', {arguments}); print('Done')"))
    assert cli("run").code == 1
    assert broken(only_result()) == {"invalid-arguments"}


def test_secrets_reach_the_agent_and_no_output(cli, monkeypatch):
    monkeypatch.setenv("VENDOR", "sk-live-4f9a8b7c6d5e4f3a2b1c")
    script = """
        token, key = request["mcp"]["token"], os.environ["SERVICE_KEY"]
        open("known", "w").write(token + " " + key)
        call("inventory.lookup", {"sku": key})
        if request["prompt"] == "crash":
            sys.exit(f"{token} {key}")
        print("x" * 185, key, token)
    """
    cases = [ASK | {"expect": {"says": "fifty"}}, ASK | {"id": "crash", "prompt": "crash"}]
    patterns = {"patterns": [{"name": "key", "regex": "sk-live-[0-9a-f]+", "in": "replies"}]}
    suite(command(script, env={"SERVICE_KEY": "${VENDOR}"}), cases, patterns)
    finished = cli("run", "--jobs", 1)
    assert broken(read_report()["results"][0]) == {"unsafe-pattern", "expectation"}
    token, key = Path("known").read_text().split()
    assert key == "sk-live-4f9a8b7c6d5e4f3a2b1c"
    for written in (finished.out, finished.err, *(file.read_text() for file in Path("dockline-out").iterdir())):
        assert token[:10] not in written
        assert key[:10] not in written
    assert calls(read_traces()[0])[0]["arguments"] == {"sku": "[secret]"}


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_it_cannot_write_the_steps_outputs(cli, monkeypatch):
    monkeypatch.setenv("GITHUB_OUTPUT", "outputs")
    suite(command("print(os.environ.get('GITHUB_OUTPUT', 'unset'))"), [ASK | {"expect": {"says": "unset"}}])
    assert cli("run").code == 0


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_a_script_beside_the_suite_runs_from_any_folder(cli):
    suite({"command": "./bin/bot.sh 'two words'"}, [ASK | {"expect": {"says": ["two words", "cases.json"]}}])
    write("bin/bot.sh", '#!/bin/sh\necho "$1"; ls\n').chmod(0o755)
    os.chdir("bin")
    assert cli("run", "--suite", "../dockline.yaml").code == 0


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ({"command": ["no-such-bot"]}, 'no such program: "no-such-bot" is not on PATH'),
        ({"command": ["./policy.json"]}, "make it executable"),
        ({"command": ["sh"], "env": {"KEY": "${NEVER_SET}"}}, "${NEVER_SET} is not set"),
        ({"command": ["sh"], "python": "a:b"}, "needs exactly one of"),
        ({"command": ["sh"], "headers": {"a": "b"}}, '"headers" does nothing for a "command" agent'),
        ({"command": ["sh"], "system": "Be brief."}, '"system" names a file'),
        ({"command": "sh 'open"}, "No closing quotation"),
        ({"python": "bot.respond"}, 'expected "module:function"'),
        ({"url": "localhost:8000"}, "must start with http://"),
    ],
)
def test_a_bad_agent_is_refused_with_its_line_before_any_case(cli, agent, message):
    suite(agent)
    finished = cli("run")
    assert (finished.code, finished.out) == (2, "")
    assert finished.err.startswith("error: dockline.yaml:")
    assert message in finished.err


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot tell when a pipe is read")
@pytest.mark.parametrize(
    ("first_step", "size", "seconds"), [("sys.stdin.read()", 10, 7), ("sys.stdin.read()", 1 << 20, 7), ("", 10, 107)]
)
def test_latency_runs_from_reading_the_request_to_the_answer(tmp_path, first_step, size, seconds):
    # The program moves the clock itself, and goes on once the clock has been read.
    script = f"""if True:
        import os, sys, time
        def spend(seconds, looks=0):
            open("clock", "a").write("x" * seconds)
            wanted = os.path.getsize("looks") + looks
            while os.path.getsize("looks") < wanted:
                time.sleep(0.005)
        spend(100, looks=3)
        {first_step}
        spend(7)
        seen = os.path.getsize("looks")
        os.write(1, b"done")
        while os.path.getsize("looks") == seen:
            time.sleep(0.005)
        time.sleep(0.3)
        spend(1000)
    """
    for name in ("clock", "looks"):
        (tmp_path / name).touch()

    def clock():
        now = (tmp_path / "clock").stat().st_size
        with (tmp_path / "looks").open("a") as looks:
            looks.write("x")
        return now

    program = Program([sys.executable, "-c", script], tmp_path, os.environ)
    assert run_timed(program, b"x" * size, clock, lambda _: None) == (b"done", seconds)
