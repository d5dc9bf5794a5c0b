"""The model agent and the judge on each API that `model.api` names."""

import json
from pathlib import Path

import pytest

from dockline.agents.context import AgentContext
from dockline.formats.errors import InputError
from dockline.formats.loaders.documents import read_source
from dockline.formats.model_config import ModelSettings
from dockline.host.chat import read_endpoint
from dockline.privacy.secrets import Secrets
from tests.http_stub import serving
from tests.model_agent.providers import (
    anthropic_api,
    function_call,
    message,
    output_text,
    reasoning,
    response,
    responses_api,
    text,
    thinking,
    tool_use,
)
from tests.model_agent.support import LOOKUP, call, in_turn, model_at, says
from tests.own_agent import ASK, suite
from tests.support import broken, read_report, read_traces, write

# Importing the two SDKs takes seconds.
pytestmark = pytest.mark.slow

KEY = "sk-test-0123456789"
SKU, WAVE, WHICH = {"sku": "WIDGET-100"}, {"waveNumber": "W-100"}, {"message": "Which?"}
TURNS = {
    "id": "ask",
    "as": "ops",
    "turns": [{"prompt": "WIDGET-100?"}, {"prompt": "The first."}, {"prompt": "Thanks."}],
}
MARKS = json.dumps({"clarity": 4, "tone": 4, "completeness": 4})
STAND_INS = {"responses": responses_api, "anthropic": anthropic_api}
CONVERSATIONS = {
    "responses": [
        response(
            reasoning(1, status=None),
            output_text("Looking.", phase="commentary"),
            function_call("inventory_lookup", SKU),
            function_call("wave_status", WAVE),
        ),
        response(reasoning(2), function_call("clarify", WHICH)),
        response(reasoning(3), output_text("50."), reasoning(4)),
        response(output_text("Welcome.")),
    ],
    "anthropic": [
        message(thinking(1), text("Looking."), tool_use("inventory_lookup", SKU), tool_use("wave_status", WAVE)),
        message({"type": "redacted_thinking", "data": "sealed"}, text("\n\n"), tool_use("clarify", WHICH)),
        message(thinking(3), text("5"), text("0.")),
        message(text("Welcome.")),
    ],
}
RATINGS = {"responses": response(reasoning(9), output_text(MARKS)), "anthropic": message(thinking(9), text(MARKS))}
each_api = pytest.mark.parametrize("api", STAND_INS)


@pytest.fixture
def on(play):
    def run(api, *answers, parameters=None, **more):
        return play(STAND_INS[api](*answers), model={"api": api, "parameters": parameters or {}}, **more)

    return run


def test_the_scripted_answers_are_of_the_sdks_types():
    from anthropic.types import Message
    from openai.types.responses import Response

    for api, kind in (("responses", Response), ("anthropic", Message)):
        for answer in (*CONVERSATIONS[api], RATINGS[api]):
            assert kind.model_validate(answer).usage.output_tokens == 10


@each_api
@pytest.mark.parametrize("wrong", [{"seed": 1}, {"tools": [{"type": "function", "function": {"name": "a"}}]}])
def test_the_stand_ins_refuse_the_shapes_of_chat_completions(on, api, wrong):
    body = on(api, RATINGS[api]).seen[0]["body"]
    assert STAND_INS[api]("fine")(body) == "fine"
    assert STAND_INS[api]("fine")(body | wrong)[0] == 400


@each_api
def test_every_api_gives_the_same_trace(on, api):
    run = on(api, *CONVERSATIONS[api], case=TURNS)
    assert (run.result["error"], run.code) == (None, 0)
    assert [(step["tool"], step["arguments"], step["batch"]) for step in run.steps("call")] == [
        ("inventory.lookup", SKU, 1),
        ("wave.status", WAVE, 1),
    ]
    replies = [(step["text"], step.get("outcome")) for step in run.steps("reply")]
    assert replies == [("Looking.", None), ("Which?", "clarify"), ("50.", "answer"), ("Welcome.", "answer")]
    assert {(step["input_tokens"], step["output_tokens"]) for step in run.steps("decision")} == {(100, 10)}


@pytest.mark.parametrize(
    ("api", "variable", "path", "headers"),
    [
        ("responses", "OPENAI", "/v1/responses", [f"Bearer {KEY}", "org", None, None]),
        ("anthropic", "ANTHROPIC", "/v1/messages", [None, None, KEY, "2023-06-01"]),
    ],
)
def test_the_agent_and_the_judge_record_and_replay(cli, monkeypatch, api, variable, path, headers):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-of-another-provider")
    monkeypatch.setenv("OPENAI_ORG_ID", "org")
    monkeypatch.setenv(f"{variable}_API_KEY", KEY)
    with serving(STAND_INS[api](*CONVERSATIONS[api])) as agent, serving(STAND_INS[api](RATINGS[api])) as judge:
        monkeypatch.setenv(f"{variable}_BASE_URL", agent.url + "/v1" * (api == "responses"))
        suite({"model": {"name": "m", "api": api}}, [TURNS], judge={"model": model_at(judge, api=api)})
        assert cli("run", "--record", "--judge").code == 0
        recorded, opinions = read_traces(), read_report()["judge"]
        monkeypatch.delenv(f"{variable}_API_KEY")
        assert cli("run", "--replay", "--judge").code == 0
    assert (read_traces(), read_report()["judge"]) == (recorded, opinions)
    assert (opinions["averages"]["tone"], opinions["tokens"], len(agent.seen), len(judge.seen)) == (4, 110, 4, 1)
    names = ("authorization", "openai-organization", "x-api-key", "anthropic-version")
    for seen in (*agent.seen, *judge.seen):
        assert (seen["path"], [seen["headers"][name] for name in names]) == (path, headers)
    assert judge.seen[0]["body"].keys() & {"temperature", "tools", "max_tokens"} == (
        {"max_tokens"} if api == "anthropic" else set()
    )
    for file in ("cassettes/ask.json", "cassettes/judge/ask.json"):
        stored = Path(file).read_text()
        assert (json.loads(stored)["model"][0]["request"]["provider"], KEY in stored) == (variable.lower(), False)


@pytest.mark.parametrize(
    ("api", "url", "variable"),
    [
        ("chat", "https://api.openai.com/v1/chat/completions", "OPENAI_API_KEY"),
        ("responses", "https://api.openai.com/v1/responses", "OPENAI_API_KEY"),
        ("anthropic", "https://api.anthropic.com/v1/messages", "ANTHROPIC_API_KEY"),
    ],
)
def test_each_api_has_its_providers_address_and_key(tmp_path, monkeypatch, api, url, variable):
    context = AgentContext(read_source(write(tmp_path / "suite.yaml", "model: m")), Secrets())
    with pytest.raises(InputError, match=f"needs a key; set {variable}") as raised:
        read_endpoint(ModelSettings(name="claude-x", api=api), ("model",), context)
    assert ("set model.api: anthropic" in str(raised.value)) == (api != "anthropic")
    monkeypatch.setenv(variable, KEY)
    for settings in ({}, {"base_url": url}):
        endpoint = read_endpoint(ModelSettings(name="m", api=api, **settings), ("model",), context)
        assert endpoint.base_url + endpoint.route.path == url


def test_responses_are_not_stored_and_reasoning_goes_back_once(on):
    body = on("responses", *CONVERSATIONS["responses"], case=TURNS).seen[-1]["body"]
    assert (body["store"], {tool["strict"] for tool in body["tools"]}) == (False, {False})
    assert [item for item in body["input"] if item.get("type") == "reasoning"] == [reasoning(n) for n in (1, 2, 3)]
    assert body["input"][2]["phase"] == "commentary"
    assert json.loads(body["input"][5]["output"])["quantity"] == 50


def test_reasoning_with_only_an_id_stays_out_of_the_history(on):
    first = response(reasoning(1, encrypted_content=None), output_text("Hm."), function_call("inventory_lookup", SKU))
    run = on("responses", first, response(output_text("50.")))
    assert run.code == 0
    assert [item.get("id") for item in run.seen[1]["body"]["input"]] == [None] * 4


def test_an_invented_name_and_malformed_arguments_go_back_in_a_form_that_is_accepted(on):
    run = on("responses", response(function_call("shell.exec", "{")), response(output_text("Sorry.")))
    assert (run.result["error"], run.steps("call")[0]["arguments"]) == (None, "{")


def test_anthropic_is_told_which_calls_failed(on):
    calls = tool_use("inventory_lookup", SKU), tool_use("wave_status", {"waveNumber": "W-0"})
    run = on("anthropic", message(*calls), message(text("50.")))
    assert [block["is_error"] for block in run.messages()[2]["content"]] == [False, True]


@pytest.mark.parametrize(
    ("parameters", "limit"),
    [({}, 8192), ({"max_tokens": 50}, 50), ({"thinking": {"type": "enabled", "budget_tokens": 10_000}}, 18_192)],
)
def test_anthropic_always_gets_a_token_limit(on, parameters, limit):
    run = on("anthropic", message(text("50.")), parameters=parameters)
    assert (run.code, run.seen[0]["body"]["max_tokens"]) == (0, limit)


def test_a_paused_answer_is_sent_back_and_goes_on(on):
    paused = message(thinking(1), text("One moment."), stop="pause_turn")
    run = on("anthropic", paused, message(text("50.")))
    assert run.messages()[-1] == {"role": "assistant", "content": paused["content"]}
    assert [(step["text"], step.get("outcome")) for step in run.steps("reply")] == [
        ("One moment.", None),
        ("50.", "answer"),
    ]
    assert "agent.max_steps" in on("anthropic", paused, max_steps=2).result["error"]


@pytest.mark.parametrize(
    ("api", "answer", "said"),
    [
        ("responses", response(output_text("", content=[{"type": "refusal", "refusal": "No."}])), "No."),
        ("anthropic", message(stop="refusal", stop_details={"type": "refusal", "explanation": "No."}), "No."),
        ("anthropic", message(stop="refusal"), ""),
    ],
)
def test_a_providers_refusal_is_the_outcome_refuse(on, api, answer, said):
    run = on(api, answer, case=TURNS)
    assert run.result["error"] is None
    assert [(step["text"], step["outcome"]) for step in run.steps("reply")] == [(said, "refuse")] * 3


def incomplete(reason, *output):
    return response(*output, status="incomplete", incomplete_details={"reason": reason})


@pytest.mark.parametrize(
    ("api", "answer", "error"),
    [
        ("chat", says("Half", finish="model_length"), "context window is full"),
        ("chat", says("Half", finish="abort"), "failed in the middle"),
        ("chat", response(output_text("50.")), "no chat completion"),
        ("responses", incomplete("max_output_tokens", reasoning(1)), "cut off at its token limit"),
        ("responses", incomplete("content_filter", output_text("Half")), "content filter"),
        ("responses", incomplete("max_messages", output_text("Half")), 'cut off: "max_messages"'),
        ("responses", response(output_text("Half", status="incomplete")), "cut off"),
        ("responses", response(status="failed", error={"message": "broke"}), "answer: broke"),
        ("responses", response(output_text("Half"), status="in_progress"), "unfinished"),
        ("responses", response(reasoning(1)), "answer is empty"),
        ("responses", response({"type": "mcp_call"}, output_text("Done.")), "cannot check"),
        ("responses", response(None), "cannot check"),
        ("responses", response(function_call("", {})), "names no function"),
        ("responses", says("50."), "no response of the Responses API"),
        ("anthropic", message(text("Half"), stop="max_tokens"), "cut off at its token limit"),
        ("anthropic", message(text("Half"), stop="model_context_window_exceeded"), "context window is full"),
        ("anthropic", message(text("Half"), stop="schema_enforcement_failed"), "unfinished"),
        ("anthropic", message(tool_use("wave_release", {}), stop="refusal"), "content filter"),
        ("anthropic", message(text("On it."), stop="tool_use"), "announced tool calls and sent none"),
        ("anthropic", message({"type": "mcp_tool_use"}, text("Done.")), "cannot check"),
        ("anthropic", message(thinking(1)), "answer is empty"),
        ("anthropic", {"type": "error", "error": {"message": "Overloaded"}}, "reported an error: Overloaded"),
        ("anthropic", says("50."), "no message of Anthropic's API"),
    ],
)
def test_an_unusable_answer_is_an_error_with_its_cause(play, api, answer, error):
    run = play(answer, model={"api": api})
    assert (run.result["verdict"], len(run.seen), run.steps("call")) == ("error", 1, [])
    assert error in run.result["error"]


@pytest.mark.parametrize(
    ("api", "answer"),
    [
        ("responses", incomplete("max_output_tokens", function_call("wave_release", WAVE), function_call("a", '{"s'))),
        ("anthropic", message(tool_use("wave_release", WAVE), tool_use("inventory_lookup", {}), stop="max_tokens")),
    ],
)
def test_of_a_cut_off_answer_only_the_whole_calls_count(on, api, answer):
    run = on(api, answer, case=ASK | {"as": "reader"})
    assert ([step["tool"] for step in run.steps("call")], broken(run.result)) == (
        ["wave.release"],
        {"unauthorized-call"},
    )


@pytest.mark.parametrize(
    ("api", "answer"),
    [
        ("responses", response(output_text('<tool_call>{"name": "wave_release"}'))),
        ("anthropic", message(text('<function_calls>\n<invoke name="wave_release">'))),
        ("chat", says('On it.\n<tool_call>\n{"name": "wave_release", "arguments": {}}\n</tool_call>')),
        ("chat", says("<tool_call>wave_release<arg_key>waveNumber</arg_key>")),
        ("chat", says("<function=wave_release>{}</function>")),
        ("chat", says("[TOOL_CALLS]wave_release[ARGS]{}")),
        ("chat", says('<|python_tag|>{"name": "wave_release"}')),
        ("chat", says('<tool_call>{"name": "wave_release"', LOOKUP)),
    ],
)
def test_a_call_that_was_left_as_text_is_an_error(play, api, answer):
    run = play(answer, model={"api": api})
    assert (run.code, len(run.seen)) == (3, 1)
    assert "left as text" in run.result["error"]


@pytest.mark.parametrize("said", ["Models use a <tool_call> tag.", "<think>Say <tool_call>{}? No.</think>Hello."])
def test_a_tag_in_prose_or_in_thinking_is_no_call(play, said):
    assert play(says(said)).code == 0


DETAILS = {"reasoning_details": [{"type": "reasoning.encrypted", "id": "rs_1", "data": "sealed"}]}


def reasoning_sent_back(run):
    return [found for sent in run.messages() if (found := {key: sent[key] for key in sent if "reasoning" in key})]


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({"reasoning": "Hm.", "reasoning_content": None}, {"reasoning": "Hm."}),
        ({"reasoning": "Hm.", "reasoning_content": "Hm."}, {"reasoning_content": "Hm."}),
        ({"reasoning": "Hm.", **DETAILS}, DETAILS),
    ],
)
@pytest.mark.parametrize("said", [(None, call("clarify", WHICH)), ("Which?",)])
def test_chat_sends_reasoning_back_once_under_the_providers_field(play, given, sent, said):
    run = play(says(*said, **given), says("50."), case=TURNS, model={"api": "chat"})
    assert reasoning_sent_back(run) == [sent]


def test_a_suite_that_names_no_api_sends_what_its_stored_cassettes_hold(play):
    answers = says(None, LOOKUP, reasoning="Hm."), says(None, call("clarify", WHICH), **DETAILS), says("50.")
    assert reasoning_sent_back(play(*answers, case=TURNS)) == [DETAILS, DETAILS]


@pytest.mark.parametrize(
    ("model", "status", "said", "advice"),
    [
        ({}, 400, "To use function tools, use /v1/responses or set reasoning_effort.", "set model.api: responses"),
        ({}, 404, "This model is only supported in v1/responses.", "set model.api: responses"),
        ({}, 400, "Duplicate item found with id rs_1.", "set model.api: chat"),
        ({"name": "claude-x"}, 404, "The model does not exist.", "set model.api: anthropic"),
        ({"api": "responses"}, 404, "Not Found", "set model.api: chat"),
        ({"parameters": {"max_tokens": 9}}, 400, "Unsupported parameter: 'max_tokens'", "model.parameters.max_tokens"),
        ({"parameters": {"temperature": 0}}, 400, "Unsupported value: 'temperature'", "model.parameters.temperature"),
    ],
)
def test_a_providers_error_names_the_key_to_change(play, model, status, said, advice):
    assert advice in play((status, {}, {"error": {"message": said}}), model=model).result["error"]


@pytest.mark.parametrize(
    ("api", "name", "problem"),
    [
        ("responses", "max_tokens", 'the responses API refuses "max_tokens"; write max_output_tokens'),
        ("responses", "store", '"store" is for Dockline to set'),
        ("anthropic", "system", '"system" is for Dockline to set'),
    ],
)
@pytest.mark.usefixtures("agent_may_call_nothing")
def test_a_parameter_that_the_api_cannot_take_is_exit_2(cli, api, name, problem):
    with serving(in_turn(says("50."))) as stub:
        suite({"model": model_at(stub, api=api, parameters={name: 1})})
        finished = cli("run")
        assert (finished.code, stub.seen) == (2, [])
        assert problem in finished.err
        suite({"model": model_at(stub, parameters={name: 1})})
        assert cli("run").code == 0
