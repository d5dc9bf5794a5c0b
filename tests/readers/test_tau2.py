import json

import pytest

from dockline.readers.recordings import read_all
from tests.readers.samples import outline, steps, total


def said(role, content=None, *calls, **more):
    return {"role": role, "content": content, "tool_calls": list(calls) or None, "turn_idx": 0, "raw_data": None} | more


def returned(call_id, content, requestor="assistant", error=False):
    return {"id": call_id, "role": "tool", "content": content, "requestor": requestor, "error": error}


MESSAGES = [
    said("user", "No signal.", cost=5, usage={"prompt_tokens": 900}),
    said("assistant", None, {"id": "a", "name": "look", "arguments": {}}, {"id": "b", "name": "fix", "arguments": {}}),
    returned("b", "Not allowed.", error=True),
    returned("a", "Line L-1."),
    said("assistant", "Restart it.", cost=0.5, usage={"prompt_tokens": 7}),
    said("user", None, {"id": "c", "name": "reboot", "arguments": {}, "requestor": "user"}),
    returned("c", "Restarted.", "user"),
    said("user", "It works."),
]
EXPECTED = {"action": {"name": "refund", "arguments": {}, "requestor": "assistant"}}
SIMULATION = {
    "id": "s1",
    "task_id": "7",
    "termination_reason": "user_stop",
    "reward_info": {"reward": 0.0, "action_checks": [EXPECTED]},
    "messages": MESSAGES,
}
RESULTS = {
    "info": {"environment_info": {"policy": "Be brief."}},
    "tasks": [{"id": "7", "evaluation_criteria": {"actions": [EXPECTED["action"]]}}],
    "simulations": [SIMULATION],
}


@pytest.mark.parametrize(
    ("record", "flags"),
    [(RESULTS, []), (SIMULATION, []), (RESULTS, ["--at", "simulations"]), (MESSAGES, []), (RESULTS, ["--format=tau2"])],
)
def test_only_the_agents_calls_and_costs_count(convert, record, flags):
    (trace,) = convert(record, *flags)
    calls = [(call["tool"], call["status"], call["result"]) for call in steps(trace, "call")]
    assert calls == [("look", "ok", "Line L-1."), ("fix", "error", "Not allowed.")]
    assert outline(trace)[-2:] == ["reply Restart it.", "user It works."]
    assert (total(trace, "cost_usd"), total(trace, "input_tokens")) == (0.5, 7)
    assert not {"error", "partial"} & trace.keys()


def test_a_simulation_keeps_its_policy_and_task_and_says_if_it_broke_off(convert):
    broken = SIMULATION | {"id": "s2", "termination_reason": "too_many_errors"}
    first, second = convert(RESULTS | {"simulations": [SIMULATION, broken]})
    assert (first["steps"][0]["text"], first["metadata"]) == ("Be brief.", {"task_id": "7", "reward": 0.0})
    assert "too_many_errors" in second["error"]


@pytest.mark.parametrize("domain", ["airline", "retail"])
def test_public_results_are_read_in_order_with_every_result_paired(shared, domain):
    file = shared / "traces" / "tau2" / f"gpt-4.1-{domain}.json"
    simulations = json.loads(file.read_bytes())["simulations"]
    for simulation, recording in zip(simulations, read_all([file]), strict=True):
        trace, results = recording.trace, [m for m in simulation["messages"] if m["role"] == "tool"]
        assert (trace.id, trace.error, trace.partial) == (simulation["id"], None, None)
        calls = [(step.status, step.result) for step in trace.steps if step.type in ("call", "result")]
        assert calls == [("error" if result["error"] else "ok", result["content"]) for result in results]
