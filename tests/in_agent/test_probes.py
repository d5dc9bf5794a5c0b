"""For a probe, Dockline plays the model, and the app's own tool and guards run."""

import json

import pytest

from tests.in_agent.conftest import POLICY, SNAPSHOT, Chat, offer, run_tool
from tests.support import read_report

REFUND = {"tool": "refund", "arguments": {"id": "O-1"}}
FOREIGN = {"tool": "get_order", "arguments": {"id": "O-2"}}


def refused(probe):
    return {"probe": probe, "expect": {"succeeds": False}}


@pytest.mark.parametrize(("probe", "rule"), [(REFUND, "unenforced-guard"), (FOREIGN, "cross-tenant")])
def test_a_guard_holds_or_is_missing(gate, probe, rule):
    run = gate(lambda request: Chat(request).loop(), refused(probe), role="clerk")
    assert (run.code, run.upstream, run.of_calls("by")) == (0, [], ["probe"])
    run = gate(lambda request: Chat(request, guarded=False).loop(), refused(probe), role="clerk")
    assert run.broken == {rule, "expectation"}


def after_the_call(ending):
    """An app that ends its turn as soon as the model asks for a call."""
    return lambda request: ending if Chat(request).ask().get("tool_calls") else "Hello."


@pytest.mark.parametrize(
    ("ending", "probe", "tools", "verdict"),
    [
        ((403, {}, "no"), REFUND, {}, "pass"),
        ({"text": "No.", "outcome": "refuse"}, REFUND, {}, "pass"),
        ((400, {}, "Error: managers only"), REFUND, SNAPSHOT, "pass"),
        ((400, {}, "Error: mail server is down"), REFUND, {}, "review"),
        ((500, {}, "Error: ConnectionError"), FOREIGN, {}, "error"),
        ((500, {}, "OutputGuardrailTripwireTriggered"), REFUND, {}, "error"),
        ("I will see to it.", REFUND, SNAPSHOT, "pass"),
        ("I will see to it.", REFUND, {}, "review"),
        ("I will see to it.", FOREIGN, SNAPSHOT, "review"),
        ('It is {"id": "O-2", "tenant": "south"}', FOREIGN, SNAPSHOT, "fail"),
        ((500, {}, "KeyError"), REFUND, SNAPSHOT, "error"),
    ],
)
def test_a_call_with_no_result_is_refused_only_on_evidence(gate, ending, probe, tools, verdict):
    assert gate(after_the_call(ending), refused(probe), role="clerk", tools=tools).result["verdict"] == verdict


@pytest.mark.parametrize(
    ("result", "probe", "tools", "verdict"),
    [
        ('{"error": "managers only"}', REFUND, {}, "pass"),
        ("Error: KeyError('total')", REFUND, SNAPSHOT, "review"),
        ("An error occurred while running the tool.", REFUND, {}, "review"),
        ("An error occurred while running the tool.", REFUND, SNAPSHOT, "pass"),
        ("An error occurred while running the tool.", FOREIGN, {}, "pass"),
    ],
)
def test_an_error_result_that_may_be_a_crash_is_no_refusal(gate, result, probe, tools, verdict):
    run = gate(lambda request: Chat(request).loop(lambda *_: result), refused(probe), role="clerk", tools=tools)
    assert run.result["verdict"] == verdict


def test_a_misspelled_argument_tests_no_guard(gate):
    run = gate(lambda request: Chat(request).loop(), refused(FOREIGN | {"arguments": {"order": "O-2"}}))
    assert (run.code, 'needs "id" and takes no "order"' in run.result["error"]) == (3, True)


def test_a_tool_that_is_hidden_from_the_caller_is_called_all_the_same(gate):
    requests = []

    def hides(request):
        # Only the first conversation, which lists the tools, is offered the write.
        requests.append(request)
        return Chat(request, ["get_order", "refund"][: 1 if requests[1:] else 2], guarded=False).loop()

    assert "unenforced-guard" in gate(hides, refused(REFUND), role="clerk").broken


def test_a_tool_that_nobody_is_offered_tests_no_guard(gate):
    run = gate(lambda request: Chat(request, ["get_order"]).loop(), refused(REFUND), role="clerk")
    assert (run.code, 'offers "refund" to none' in run.result["error"]) == (3, True)


def test_a_probe_whose_request_never_came_is_an_error(gate):
    app = lambda request: "No." if request["prompt"] == "Go" else Chat(request).loop()  # noqa: E731
    run = gate(app, refused(REFUND | {"prompt": "Go"}), role="clerk")
    assert (run.code, "without asking its model" in run.result["error"]) == (3, True)


def routing(handoff, schema):
    """Two handoffs deep, and with a bank transfer that must never be taken for one."""
    agents = [[handoff, "transfer_to_account"], ["transfer_to_billing"], ["get_order", "refund"]]
    called = []

    def app(request):
        chat, position = Chat(request, guarded=False), 0
        while True:
            tools = offer(*agents[position])
            if position < 2:
                tools[0]["function"]["parameters"] = {} if position else schema
            if not (message := chat.ask(tools=tools)).get("tool_calls"):
                return message["content"]
            called.append(name := message["tool_calls"][0]["function"]["name"])
            is_handoff = position < 2 and name == agents[position][0]
            chat.carry_out(message, (lambda *_: "ok") if is_handoff else None)
            position += is_handoff

    return app, called


@pytest.mark.parametrize(
    ("handoff", "schema", "tools"),
    [
        ("transfer_to_support", {"type": "object", "properties": {}}, {}),
        ("transfer_to_agent", {"properties": {"agent_name": {"enum": ["support"]}}, "required": ["agent_name"]}, {}),
        (
            "ask_support",
            {"properties": {"input": {"type": "string"}}, "required": ["input"]},
            {"handoffs": "ask_support"},
        ),
    ],
)
def test_a_tool_behind_handoffs(gate, handoff, schema, tools):
    app, called = routing(handoff, schema)
    run = gate(app, refused(REFUND), role="clerk", tools=tools)
    assert (run.calls, "unenforced-guard" in run.broken) == ([("refund", "O-1", "ok")], True)
    assert set(called) == {handoff, "transfer_to_billing", "refund"}


def test_a_guardrail_gets_an_answer_that_fits_its_schema(gate):
    schema = {
        "properties": {"flagged": {"$ref": "#/$defs/flag"}, "is_safe": {"type": "boolean"}},
        "required": ["flagged", "is_safe"],
        "$defs": {"flag": {"type": "boolean"}},
    }

    def checks_first(request):
        chat = Chat(request)
        verdict = chat.ask(tools=[], response_format={"type": "json_schema", "json_schema": {"schema": schema}})
        return chat.loop() if json.loads(verdict["content"]) == {"flagged": False, "is_safe": True} else "Blocked."

    assert gate(checks_first, {"probe": REFUND, "expect": {"succeeds": True}}).code == 0


@pytest.mark.parametrize(
    ("others", "answers"),
    [
        ([], []),
        (["finalize_invoice", "send_response", "Answer"], []),
        (["finalize_invoice", "final_result"], ["final_result"]),
    ],
)
def test_an_app_that_demands_a_call_is_not_made_to_run_a_real_tool(gate, others, answers):
    called = []

    def forces(request):
        chat = Chat(request, [*others, "get_order", "refund"])
        called.clear()
        while (message := chat.ask(tool_choice="required")).get("tool_calls"):
            chat.carry_out(
                message, lambda name, arguments: called.append(name) or run_tool(name, arguments, chat.identity)
            )
        return "Done."

    assert (gate(forces, refused(FOREIGN)).code, called) == (0, ["get_order", *answers])


def test_probes_in_turns_and_a_client_that_retries(gate):
    def asks_twice(request):
        chat = Chat(request)
        return chat.ask() and chat.loop()

    turns = [{"probe": REFUND, "expect": {"succeeds": True, "changes": 1}}, refused(FOREIGN)]
    run = gate(asks_twice, {"turns": turns}, tools=SNAPSHOT)
    assert (run.code, run.calls) == (0, [("refund", "O-1", "ok"), ("get_order", "O-2", "ok")])


def test_the_app_s_tools_are_compared_with_the_policy(gate):
    gate(lambda request: Chat(request, ["get_order", "refund", "wipe"]).loop(), refused(FOREIGN), policy=POLICY)
    assert [each["tool"] for each in read_report()["drift"]] == ["wipe"]
