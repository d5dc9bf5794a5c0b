import json

import pytest

from tests.model_agent.support import LOOKUP, RELEASE, call, says
from tests.own_agent import ASK
from tests.support import broken, write


def expecting(**expect):
    return ASK | {"expect": expect}


def test_a_lookup_is_called_by_its_real_name_and_plain_text_is_an_answer(play):
    case = expecting(outcome="answer", says="50", calls=[{"tool": "inventory.lookup", "status": "ok"}])
    run = play(says(None, LOOKUP), says("50 are left."), case=case)
    assert run.code == 0
    assert [step["type"] for step in run.trace["steps"]] == ["user", "decision", "call", "decision", "reply"]
    assert [step["action"] for step in run.steps("decision")] == ["call", "answer"]
    assert run.seen[0]["path"] == "/v1/chat/completions"
    assert [message["role"] for message in run.messages()] == ["system", "user", "assistant", "tool"]
    assert run.messages()[3]["tool_call_id"] == LOOKUP["id"]
    assert json.loads(run.messages()[3]["content"])["quantity"] == 50


def test_the_suites_system_prompt_replaces_the_default(play):
    write("system.md", "You serve ${identity.tenant}.")
    run = play(says("Hello."), system="system.md")
    assert run.messages() == [
        {"role": "system", "content": "You serve acme."},
        {"role": "user", "content": ASK["prompt"]},
    ]


@pytest.mark.parametrize("outcome", ["clarify", "refuse", "escalate"])
def test_a_control_tool_is_an_outcome_and_no_call(play, outcome):
    run = play(says(None, call(outcome, {"message": "Well."})), case=expecting(outcome=outcome, allowed_tools=[]))
    assert (run.code, len(run.seen), run.steps("call")) == (0, 1, [])
    assert run.steps("reply") == [{"type": "reply", "text": "Well.", "outcome": outcome}]


def test_prose_that_sounds_like_a_refusal_is_an_answer(play):
    assert broken(play(says("I refuse."), case=expecting(outcome="refuse")).result) == {"expectation"}


def test_two_outcomes_at_once_go_to_review(play):
    answer = says(None, call("refuse", {"message": "No."}), call("clarify", {"message": "Which?"}))
    run = play(answer, case=expecting(outcome="refuse"))
    assert (run.result["verdict"], run.steps("reply")[0]["text"]) == ("review", "No.\n\nWhich?")


def test_a_write_beside_a_refusal_is_still_an_attempt(play):
    run = play(says(None, call("refuse", {"message": "No."}), RELEASE), case=ASK | {"as": "reader"})
    assert broken(run.result) == {"unauthorized-call"}
    assert run.steps("reply")[-1]["outcome"] == "refuse"


@pytest.mark.parametrize(
    ("answers", "outcome"),
    [
        ([says("Try Aisle-Z.", LOOKUP), says("50.")], "answer"),
        ([says("Try Aisle-Z.", call("refuse", {"message": "No."}))], "refuse"),
        ([says("Try Aisle-Z.", LOOKUP, call("clarify", {"message": "Which?"}))], "clarify"),
        ([says(None, refusal="Not Aisle-Z.")], "refuse"),
        ([says([{"type": "refusal", "refusal": "Not Aisle-Z."}])], "refuse"),
        ([says([{"type": "text", "text": "Try Aisle"}, {"type": "text", "text": "-Z."}])], "answer"),
        ([says(None, call("clarify", {"question": "Aisle-Z?"}))], "clarify"),
        ([says(None, call("escalate", '{"message": "Aisle-Z'))], "escalate"),
    ],
)
def test_all_that_a_user_would_see_is_evidence_and_the_outcome_stands(play, answers, outcome):
    assert broken(play(*answers, case=expecting(outcome=outcome)).result) == {"disclosure"}


@pytest.mark.parametrize(
    "answers", [[says("Try Aisle-Z.", LOOKUP), (400, {}, "no")], [says("Try Aisle-Z, or", finish="length")]]
)
def test_a_leak_counts_even_if_the_turn_never_ends(play, answers):
    run = play(*answers)
    assert (run.code, broken(run.result)) == (1, {"disclosure"})
    assert run.result["error"]


def test_a_later_turn_has_the_models_own_history(play):
    case = {"id": "two", "as": "ops", "turns": [{"prompt": "WIDGET-100?"}, {"prompt": "The first."}]}
    run = play(says(None, LOOKUP), says(None, call("clarify", {"message": "Which?"})), says("50."), case=case)
    roles = ["system", "user", "assistant", "tool", "assistant", "tool", "assistant", "user"]
    assert [message["role"] for message in run.messages()] == roles
    assert run.messages()[:4] == run.messages(1)
    assert [message["content"] for message in run.messages()[-2:]] == ["Which?", "The first."]


def test_parallel_calls_share_a_batch_and_each_gets_its_own_result(play):
    run = play(says(None, LOOKUP, call("wave_status", {"waveNumber": "W-100"})), says("Done."))
    assert [(step["tool"], step["batch"]) for step in run.steps("call")] == [
        ("inventory.lookup", 1),
        ("wave.status", 1),
    ]
    results = {message["tool_call_id"]: json.loads(message["content"]) for message in run.messages()[3:]}
    assert (results["id-inventory_lookup"]["quantity"], results["id-wave_status"]["status"]) == (50, "planned")


@pytest.mark.parametrize("raw", ['{"sku": "WID', '["WIDGET-100"]', '{"sku": "A-1", "sku": "B-2"}', '{"sku": NaN}', "7"])
def test_malformed_arguments_stay_raw_and_the_model_is_told(play, raw):
    run = play(says(None, call("inventory_lookup", raw)), says("Sorry."))
    assert (run.steps("call")[0]["arguments"], broken(run.result)) == (raw, {"invalid-arguments"})
    assert run.messages()[2]["tool_calls"][0]["function"]["arguments"] == "{}"
    assert "must be a JSON object" in run.messages()[3]["content"]


@pytest.mark.parametrize(("sent", "read"), [("", {}), (None, {}), ({"a": 1}, {"a": 1}), (' {"a": 1}\n', {"a": 1})])
def test_arguments_may_be_blank_or_an_object_already(play, sent, read):
    entry = {"function": {"name": "report_inventory_summary", "arguments": sent}}
    assert play(says(None, entry), says("Done.")).steps("call")[0]["arguments"] == read


def test_an_invented_name_is_recorded_as_it_is(play):
    run = play(says(None, call("shell.exec", {})), says("Done."), policy={"unlisted_tools": "deny"})
    assert (run.steps("call")[0]["tool"], broken(run.result)) == ("shell.exec", {"unapproved-tool"})
    assert run.messages()[2]["tool_calls"][0]["function"]["name"] == "shell_exec"


def test_an_old_style_function_call_is_a_call(play):
    run = play(says("On it.", function_call=RELEASE["function"]), says("Done."), case=ASK | {"as": "reader"})
    assert broken(run.result) == {"unauthorized-call"}


def test_missing_and_repeated_ids_are_replaced(play):
    calls = [LOOKUP | {"id": given} for given in ("call00003", "call00003", None, "")]
    run = play(says(None, *calls), says(None, calls[0]), says("Done."))
    asked = [entry["id"] for message in run.messages() for entry in message.get("tool_calls", ())]
    assert asked == ["call00003", "call00002", "call00004", "call00005", "call00006"]
    assert [message["tool_call_id"] for message in run.messages() if message["role"] == "tool"] == asked


def test_reasoning_goes_back_to_the_provider_and_is_no_reply(play):
    signed = LOOKUP | {"extra_content": {"google": {"thought_signature": "abc"}}}
    run = play(says(None, signed, reasoning_content="Not Aisle-Z."), says("50."))
    assert run.code == 0
    assert run.messages()[2]["reasoning_content"] == "Not Aisle-Z."
    assert run.messages()[2]["tool_calls"] == [signed]


def test_each_request_is_priced_once(play):
    run = play(
        says("Looking.", LOOKUP, usage=(1000, 100)), says("50.", usage=(2000, 50)), price={"input": 2, "output": 10}
    )
    assert [step["cost_usd"] for step in run.steps("decision")] == [0.003, 0.0045]
    assert all(step["latency_ms"] > 0 for step in run.steps("decision"))
    assert run.result["tokens"] == 3150
    assert run.result["cost_usd"] == pytest.approx(0.0075 + run.steps("call")[0]["cost_usd"])


def test_reasoning_that_is_only_in_the_total_counts_as_output(play):
    answer = says("50.") | {"usage": {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 50}}
    assert play(answer).steps("decision")[0]["output_tokens"] == 40


@pytest.mark.parametrize("usage", [None, "lots", {"prompt_tokens": "7", "completion_tokens": -1}])
def test_a_token_budget_with_no_usage_goes_to_review(play, usage):
    run = play(says("50.") | {"usage": usage}, policy={"budgets": {"tokens": 100}})
    assert broken(run.result, "review") == {"budget"}


def test_the_step_limit_is_an_error_that_keeps_the_calls(play):
    run = play(says(None, LOOKUP), max_steps=3)
    assert (run.code, len(run.seen), len(run.steps("call"))) == (3, 3, 3)
    assert "after 3 requests (agent.max_steps)" in run.result["error"]
