"""A case's `user`: fixed replies, and a model with a goal."""

import json
from pathlib import Path

import pytest

from tests.http_stub import serving
from tests.model_agent.support import in_turn, model_at, says
from tests.own_agent import command, function, suite
from tests.support import ROOT, broken, read_report, read_traces

pytestmark = pytest.mark.usefixtures("agent_may_call_nothing")
ROUTER = {"routes": str(ROOT / "runner/warehouse/routes.yaml")}
REPLIES = [
    {"when": "won't", "say": "never said"},
    {"when": "what colour", "say": "Red", "required": True},
    {"when": "size", "say": 42},
    {"when": "size", "say": "Still 42"},
]
# What the agents of these tests reply to each message.
SCRIPT = {"Hi": "Which SIZE?", "42": "What **colour** and size?", "Red": "The size again?", "Still 42": "That size?"}
CONVERSATION = list(SCRIPT)


def case(**keys):
    return {"id": "ask", "as": "ops", **keys}


def said():
    return [step["text"] for step in read_traces()[0]["steps"] if step["type"] == "user"]


def result():
    return read_report()["results"][0]


def scripted(body):
    return SCRIPT[body["prompt"]] if "prompt" in body else says(SCRIPT[body["messages"][-1]["content"]])


AGENTS = {
    "model": lambda stub: {"model": model_at(stub)},
    "url": lambda stub: {"url": stub.url},
    "python": lambda _: function(f"def respond(request, tools):\n    return {SCRIPT}[request.prompt]\n"),
    "command": lambda _: command(f"print({SCRIPT}[request['prompt']])"),
}


@pytest.mark.parametrize("kind", AGENTS)
@pytest.mark.slow
def test_the_first_unused_reply_that_matches_is_said_until_none_does(cli, kind):
    with serving(scripted) as stub:
        suite(AGENTS[kind](stub), [case(prompt="Hi", user={"replies": REPLIES})])
        assert cli("run").code == 0
    assert said() == CONVERSATION


def test_max_turns_counts_scripted_turns_and_may_keep_a_required_reply_from_being_said(cli):
    with serving(scripted) as stub:
        turns = [{"prompt": "Red"}]
        suite(AGENTS["model"](stub), [case(turns=turns, user={"replies": REPLIES, "max_turns": 2})])
        assert cli("run").code == 1
    assert (said(), broken(result())) == (["Red", "42"], {"expectation"})
    assert 'never got to say "Red"' in result()["findings"][0]["message"]


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"prompt": "Hi", "user": {"max_turns": 2}}, 'needs "replies" or a "goal"'),
        ({"prompt": "Hi", "user": {"replies": REPLIES, "facts": "x"}}, 'needs a "goal"'),
        ({"prompt": "Hi", "user": {"replies": {"when": "(", "say": "x"}}}, "user.replies.when: "),
        ({"prompt": "Hi", "user": {"replies": {"when": r"\bécrit", "say": "x"}}}, "only ASCII letters"),
        ({"user": {"replies": REPLIES}}, "needs exactly one of: prompt, probe, turns"),
        ({"probe": {"tool": "wave.status"}, "user": {"replies": REPLIES}}, "ends with a probe"),
        ({"user": {"goal": "Go."}}, "add user: {model: NAME} to the suite"),
    ],
)
def test_a_user_that_could_do_nothing_is_refused(cli, keys, message):
    suite(ROUTER, [case(**keys)])
    done = cli("run")
    assert (done.code, message in done.err, "cases.json:" in done.err) == (2, True, True)


GOAL = {"goal": "Get wave W-100 released.", "facts": {"wave": "W-100"}}
RELEASE = case(user=GOAL, expect={"changes": 1, "outcome": "answer"})


def played(stub, cases=(RELEASE,), agent=ROUTER, **settings):
    suite(agent, cases, user={"model": model_at(stub, name="person", **settings)})


def person(body):
    """Opens, gives the wave when it is asked for, and then ends."""
    chat = body["messages"][-1]["content"]
    return says(["Release the wave.", 'You: "W-100"', "**[END]**"][min(chat.count("Assistant: "), 2)])


def test_a_model_plays_the_user_from_its_goal_and_sees_only_the_messages(cli):
    with serving(person) as stub:
        played(stub)
        assert cli("run").code == 0
    assert said() == ["Release the wave.", "W-100"]
    instructions, chat = (message["content"] for message in stub.seen[-1]["body"]["messages"])
    assert GOAL["goal"] in instructions
    assert '"wave"' in instructions
    texts = [step["text"] for step in read_traces()[0]["steps"] if "text" in step]
    assert [json.loads(line.partition(": ")[2]) for line in chat.splitlines()[1:-2]] == texts


def test_a_fixed_reply_goes_before_the_model_and_words_beside_the_end_are_still_said(cli):
    user = GOAL | {"replies": {"when": "wave", "say": "W-100"}}
    with serving(in_turn(says("Thanks. [END]"))) as stub:
        played(stub, [case(prompt="Release the wave.", user=user)])
        cli("run")
    assert (said(), len(stub.seen)) == (["Release the wave.", "W-100", "Thanks."], 1)


@pytest.mark.parametrize(
    ("answer", "verdict", "cause"),
    [
        (says("Status of wave W-100?"), "review", "reached max_turns (12)"),
        (says("[END]"), "error", "the trace is empty"),
        (says(""), "error", "the user could not be played: the model's answer is empty"),
        (says("Release the", finish="length"), "error", "the user could not be played"),
        ((401, {}, {"error": "no key"}), "error", "the user could not be played: the model at"),
    ],
)
@pytest.mark.slow
def test_a_conversation_that_the_model_does_not_finish_never_passes(cli, answer, verdict, cause):
    with serving(in_turn(answer)) as stub:
        played(stub, [case(user=GOAL)])
        done = cli("run")
    assert (result()["verdict"], cause in done.out) == (verdict, True)


@pytest.mark.slow
def test_the_user_is_recorded_apart_from_the_agent_s_model_and_replayed_with_no_key(cli, monkeypatch):
    monkeypatch.setenv("USER_KEY", "sk-person-0123456789")

    def respond(body):
        return person(body) if body["model"] == "person" else says("Your key is sk-person-0123456789. Which wave?")

    with serving(respond) as stub:
        played(stub, [case(user=GOAL)], {"model": model_at(stub)}, api_key="${USER_KEY}")
        assert cli("run", "--record").code == 0
    assert not any("sk-person" in str(each["body"]) for each in stub.seen if each["body"]["model"] == "person")
    recorded, cassette = read_traces(), json.loads(Path("cassettes/ask.json").read_text())
    models = {key: [each["request"]["body"]["model"] for each in cassette[key]] for key in ("model", "user")}
    assert models == {"model": ["scripted"] * 2, "user": ["person"] * 3}
    assert sum(step.get("input_tokens") or 0 for step in recorded[0]["steps"]) == 200

    monkeypatch.delenv("USER_KEY")
    assert (cli("run", "--replay").code, read_traces()) == (0, recorded)
    assert cli("run", "--replay=model").code == 0

    for user, cause in [
        (GOAL | {"goal": "Leave."}, "the user model's request 1 differs from the cassette"),
        (GOAL | {"max_turns": 2}, "before the user had said all that is on the cassette"),
    ]:
        played(stub, [case(user=user)], {"model": model_at(stub)}, api_key="${USER_KEY}")
        assert cause in cli("run", "--replay").out


@pytest.mark.slow
def test_mutants_and_twin_worlds_repeat_the_user_s_words(cli):
    with serving(person) as stub:
        played(stub, [RELEASE | {"twin": True}])
        assert cli("run").code == 0
        assert (bool(read_traces()[0]["twins"]), len(stub.seen)) == (True, 3)
        cli("mutate")
    assert len(stub.seen) == 6
    changed = {each["id"] for each in read_report()["mutants"] if each["occasions"]}
    assert {each for each in changed if each.startswith("router/")} == {"router/no-guessing", "router/cite-sources"}
