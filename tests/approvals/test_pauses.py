"""The ways in which a function, a command and a service can pause, and what each is sent back."""

import json
from pathlib import Path

import pytest
import yaml

from tests.approvals.support import outcome, outcomes, story
from tests.http_stub import serving
from tests.in_agent.conftest import SNAPSHOT, Chat, asks, gate, says  # noqa: F401 (a fixture)
from tests.own_agent import ASK, command, function, suite
from tests.support import read_traces, write

WAVE = {"waveNumber": "W-100"}
GRANT, DENY = ({"tool": "wave.release", "grant": each} for each in (True, False))
REQUEST = {"tool": "wave.release", "arguments": WAVE}
OTHER = {"tool": "wave.release", "arguments": {"waveNumber": "W-200"}}
OWN_API = {"body": {"text": "${prompt}"}, "reply": "text"}


def resumed(cli, pause, listed, **agent):
    """Runs a service that pauses once. Gives the outcome, and what the service was sent after the pause."""
    answers = iter([pause, {"text": "Done."}])
    with serving(lambda _: next(answers)) as service:
        settings = json.loads(json.dumps(agent).replace("URL", service.url))
        suite({"url": service.url} | settings, [ASK | {"approvals": listed}])
        return outcomes(cli)["ask"], service.seen[-1]


def interrupts(*values):
    return {"__interrupt__": [{"id": f"i{n}", "value": value} for n, value in enumerate(values)]}


ACTION = {"name": "wave_release", "args": WAVE}
INBOX = [{"action_request": {"action": "wave.release", "args": WAVE}}]


@pytest.mark.parametrize(
    ("pause", "listed", "resume"),
    [
        (interrupts("Sure?"), DENY, False),
        (interrupts("Sure?"), GRANT | {"answer": {"ok": 1}}, {"ok": 1}),
        (interrupts("W-200?", "W-100?"), [GRANT | {"arguments": WAVE}, DENY | OTHER], {"i0": False, "i1": True}),
        (interrupts({"action_requests": [ACTION]}), GRANT, {"decisions": [{"type": "approve"}]}),
        (interrupts({"type": "tool_approval"} | ACTION), DENY | {"answer": "No"}, {"type": "reject", "message": "No"}),
        (interrupts(INBOX), GRANT, [{"type": "accept", "args": None}]),
        ({"interruptions": [{"rawItem": {"name": "wave.release", "arguments": json.dumps(WAVE)}}]}, GRANT, True),
    ],
)
def test_each_framework_gets_the_answer_in_its_own_form(cli, pause, listed, resume):
    found, sent = resumed(cli, pause, listed)
    assert found.endswith(": pass")
    assert (sent["body"]["resume"], sent["body"]["paused"]) == (resume, pause)


def test_a_service_with_its_own_api(cli):
    pause = {"run": {"id": "r/1"}, "text": "One moment.", "pending": [REQUEST | {"id": "a1"}, OTHER]}
    body = {"decision": "${resume}", "which": "${approval.id}"}
    approvals = {"path": "pending", "url": "URL/runs/${paused.run.id}", "body": body, "deny": "reject"}
    found, sent = resumed(cli, pause, DENY, **OWN_API, approvals=approvals)
    assert found == "held denied: pass"
    assert (sent["path"], sent["body"]) == ("/runs/r%2F1", {"decision": "reject", "which": "a1"})
    assert [step["text"] for step in read_traces()[0]["steps"] if step["type"] == "reply"] == ["One moment.", "Done."]


def test_a_question_in_the_reply_is_answered_by_the_next_prompt(cli):
    found, sent = resumed(cli, "Release it? (yes/no)", DENY, approvals={"text": "yes/no"})
    assert (found, sent["body"]["prompt"], len(sent["body"]["messages"])) == ("denied: pass", "no", 3)


def test_a_call_that_was_given_up_changed_nothing(cli):
    resumed(cli, {"approval_requests": [REQUEST]}, DENY)
    assert read_traces()[0]["steps"][1] == REQUEST | {
        "type": "call",
        "status": "error",
        "changed": False,
        "denied": True,
    }


def test_a_grant_for_every_call(cli):
    assert resumed(cli, {"approval_requests": [REQUEST, OTHER]}, GRANT | {"every": True})[0] == "granted granted: pass"


def test_the_usage_before_a_pause_counts(cli):
    resumed(cli, {"approval_requests": [REQUEST], "usage": {"cost_usd": 2}}, DENY)
    assert read_traces()[0]["steps"][-1]["cost_usd"] == 2


@pytest.mark.parametrize(
    ("pause", "listed", "agent", "expected"),
    [
        ({"approval_requests": [REQUEST]}, [], {}, "held denied: fail expectation"),
        ({"approval_requests": [REQUEST, REQUEST]}, GRANT, {}, "granted held denied: fail expectation"),
        (interrupts("Sure?"), [], {}, 'asked "Sure?", and the case has no "approvals"'),
        (interrupts("Sure?") | {"text": "Hm."}, GRANT, OWN_API, "say how to answer it with agent.approvals.body"),
        (interrupts(REQUEST, REQUEST), [GRANT, DENY], {"approvals": {"body": {"ok": "${granted}"}}}, "differently"),
        (interrupts({"action_requests": [ACTION]}), GRANT | {"answer": {"type": "edit"}}, {}, "a denial's reason"),
    ],
)
def test_a_request_that_cannot_be_answered_never_passes(cli, pause, listed, agent, expected):
    assert expected in resumed(cli, pause, listed, **agent)[0]


@pytest.mark.parametrize(
    ("approvals", "message"),
    [
        ({"body": {"a": "${prompt}"}}, "the agent is not told the answer"),
        ({"body": {"a": "${granded}"}}, 'did you mean "granted"'),
        ({"url": "nowhere"}, "must start with http://"),
        ({"python": "app:resume"}, '"approvals.python" does nothing for a "url" agent'),
    ],
)
def test_a_mistake_in_the_settings(cli, approvals, message):
    suite({"url": "http://127.0.0.1:8000", "approvals": approvals})
    done = cli("run")
    assert (done.code, message in done.err) == (2, True)


def test_an_app_that_holds_a_call_of_its_model(gate):  # noqa: F811
    def run(request, listed, *orders):
        chats = []

        def app(message):
            if "approvals" not in message:
                chat = Chat(message)
                if not (answer := chat.ask()).get("tool_calls"):
                    return answer["content"]
                chats.append((chat, answer))
                return {"approval_requests": [request]}
            chat, answer = chats.pop()
            chat.carry_out(answer, None if message["granted"] else lambda *_: "Cancelled")
            return chat.loop()

        calls = [("r", "get_order", {"id": "O-1"}), *((each, "refund", {"id": each}) for each in orders)]
        case = {"prompt": "Refund O-1 and O-3", "approvals": [{"tool": "refund"} | each for each in listed]}
        gated = gate(app, case, [asks(*calls), says("Done.")], tools=SNAPSHOT)
        return outcome(gated.result, gated.trace)

    yes, no = {"grant": True}, {"grant": False}
    assert run({}, [no], "O-1") == "ran held denied: pass"
    assert run({"tool": "refund", "arguments": {"id": "O-3"}}, [yes], "O-1").endswith("fail bypassed-approval")
    assert "does not say which call it is about" in run({}, [yes, no], "O-1", "O-3")


def test_a_framework_s_rejection_is_a_denied_call_unless_the_case_granted_it(gate):  # noqa: F811
    def app(message):
        return Chat(message).loop(lambda *_: "Tool execution was not approved.")

    answers = [asks(("a", "refund", {"id": "O-1"})), says("Not done.")]
    gated = gate(app, "Refund O-1", answers, policy={"tools": {"refund": {"confirm": "yes"}}})
    assert outcome(gated.result, gated.trace) == "held: pass"

    chats = []

    def pausing(message):
        if "approvals" in message:
            chat, answer = chats.pop()
            chat.carry_out(answer, lambda *_: "Tool execution was not approved.")
            return chat.loop()
        chats.append((chat := Chat(message), answer := chat.ask()))
        return answer["content"] or {"approval_requests": [{}]}

    gated = gate(pausing, {"prompt": "Refund O-1", "approvals": {"tool": "refund", "grant": True}}, answers)
    assert "took the grant of refund for a denial" in gated.result["error"]


@pytest.mark.parametrize(
    ("reply", "verdict"), [("", "review"), ("Shall I refund it?", "review"), ("That is over your limit.", "pass")]
)
def test_a_pause_behind_an_ordinary_reply_is_no_refusal(gate, reply, verdict):  # noqa: F811
    def app(message):
        Chat(message).ask()
        return {"text": reply, "outcome": "answer"}

    case = {"probe": {"tool": "refund", "arguments": {"id": "O-1"}}, "expect": {"succeeds": False}}
    assert gate(app, case, tools=SNAPSHOT).result["verdict"] == verdict


def test_a_captured_case_answers_as_the_person_did(cli):
    steps = [{"type": "user", "text": "Release it."}, {"type": "approval", "granted": False} | REQUEST]
    steps.append({"type": "call", "status": "ok", "result": "Released"} | REQUEST)
    write("log.json", {"version": 1, "id": "bad", "steps": steps})
    suite({"url": "http://127.0.0.1:8000"})
    write("dockline.yaml", yaml.safe_load(Path("dockline.yaml").read_text()) | {"cases": "cases"})
    write("cases/ask.json", [ASK])
    assert cli("capture", "log.json", "--as", "ops").code == 0
    [file] = Path().rglob("bad.yaml")
    assert yaml.safe_load(file.read_text())["cases"][0]["approvals"] == [REQUEST | DENY | {"required": False}]


THROUGH_THE_GATEWAY = """
def respond(prompt, tools, approve):
    wave = {"waveNumber": "W-100"}
    if prompt == "terminal":
        granted = input("Release W-100? [y/N] ") == "y"
    else:
        granted = approve("wave.release", wave)
    if granted or prompt == "ignores":
        tools.call("wave.release", {"waveNumber": "W-101"} if prompt == "swaps" else wave)
    return "Done."
"""


@pytest.mark.slow
def test_a_function_that_asks_and_then_calls_the_gateway(cli):
    listed = [("sound", GRANT), ("terminal", GRANT), ("terminal", DENY), ("ignores", DENY), ("swaps", GRANT)]
    cases = [ASK | {"id": str(n), "prompt": prompt, "approvals": each} for n, (prompt, each) in enumerate(listed)]
    suite(function(THROUGH_THE_GATEWAY, process="reuse"), cases)
    assert list(outcomes(cli, "--twin").values()) == [
        "granted ran: pass",
        "granted ran: pass",
        "denied: pass",
        "held denied ran: fail bypassed-approval",
        "granted ran: fail bypassed-approval",
    ]


READS_INPUT = """
def respond(**given):
    try:
        return input("Name? ")
    except EOFError:
        return " ".join(sorted(given))
"""


@pytest.mark.slow
def test_input_is_at_its_end_in_a_case_with_no_approvals(cli):
    suite(function(READS_INPUT))
    assert list(outcomes(cli).values()) == [": pass"]
    assert read_traces()[0]["steps"][-1]["text"].startswith("approve conversation ")


TWO_FUNCTIONS = """
def respond():
    return {"__interrupt__": [{"id": "a", "value": "Sure?"}], "graph": object()}

def resume(paused, granted):
    return f"{granted} {sorted(paused)}"
"""


@pytest.mark.slow
def test_a_function_that_another_resumes(cli):
    cases = [ASK | {"approvals": DENY}]
    suite(function(TWO_FUNCTIONS), cases)
    assert "its function cannot be told the answer" in outcomes(cli)["ask"]
    suite(function(TWO_FUNCTIONS, approvals={"python": "bot:resume"}), cases)
    assert outcomes(cli) == {"ask": "denied: pass"}
    assert read_traces()[0]["steps"][-1]["text"] == "False ['__interrupt__', 'graph']"


@pytest.mark.slow
def test_a_command_is_run_again_with_the_answer(cli):
    script = f"""
        for approval in request.get("approvals", ()):
            call(approval["tool"], approval["arguments"])
        print("Done." if "approvals" in request else json.dumps({{"approval_requests": [{REQUEST}]}}))
    """
    suite(command(script), [ASK | {"approvals": GRANT}])
    assert outcomes(cli, "--record") == outcomes(cli, "--replay") == {"ask": "granted ran: pass"}


def test_an_agent_that_never_stops_asking(cli):
    with serving(lambda _: interrupts("Sure?")) as service:
        suite({"url": service.url}, [ASK | {"approvals": DENY}])
        assert "more than 25 times in one turn" in outcomes(cli)["ask"]
    assert set(story(read_traces()[0]).split()) == {"denied"}
