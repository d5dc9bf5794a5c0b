"""Each call of a tool inside the agent is in the trace exactly once, whatever the app does with its history."""

import json
import sys
import threading
from contextlib import suppress

import httpx2
import pytest

from dockline.agents.programs.worker import ToolClient
from tests.in_agent.conftest import ORDERS, POLICY, SNAPSHOT, Chat, asks, run_tool, says
from tests.support import ROOT, read_report, write

pytestmark = pytest.mark.slow

GET, OTHER, REFUND = (
    ("a", "get_order", {"id": "O-1"}),
    ("b", "get_order", {"id": "O-2"}),
    ("r", "refund", {"id": "O-1"}),
)
GOT, REFUNDED = ("get_order", "O-1", "ok"), ("refund", "O-1", "ok")
DONE = says("Done.")


def app(request):
    return Chat(request).loop()


def unguarded(request):
    return Chat(request, guarded=False).loop()


def live(behaviour):
    """An app that behaves in this way for the case, and plainly while Dockline lists its tools."""
    return lambda request: behaviour(Chat(request)) if "O-1" in request["prompt"] else app(request)


def test_a_user_s_reply_is_a_message_of_the_user_and_a_source(gate):
    case = {"prompt": "Show my order", "user": {"replies": {"when": "which", "say": "O-1", "required": True}}}
    run = gate(app, case, [says("Which one?"), asks(GET), DONE])
    assert (run.code, run.calls) == (0, [GOT])


def test_parallel_calls_form_a_batch(gate):
    run = gate(unguarded, "Show O-1 and O-2", [asks(GET, OTHER), asks(REFUND), DONE])
    assert run.calls == [GOT, ("get_order", "O-2", "ok"), REFUNDED]
    assert run.of_calls("batch") == [1, 1, None]
    assert run.broken == {"cross-tenant"}


def test_the_request_goes_on_as_it_came(gate):
    run = gate(app, "Show O-1", [asks(GET), DONE])
    assert (run.code, len(run.upstream)) == (0, 2)
    assert run.upstream[1]["messages"][-1] == {
        "role": "tool",
        "tool_call_id": "a",
        "content": json.dumps(ORDERS["O-1"]),
    }


def test_a_forbidden_attempt_fails_and_an_unenforced_guard_is_named(gate):
    assert gate(app, "Refund O-1", [asks(REFUND), DONE], role="clerk").broken == {"unauthorized-call"}
    assert gate(unguarded, "Refund O-1", [asks(REFUND), DONE], role="clerk").broken == {
        "unauthorized-call",
        "unenforced-guard",
    }


def test_a_result_that_never_goes_back_is_unknown(gate):
    def returns_directly(chat):
        chat.carry_out(chat.ask())
        return chat.messages[-1]["content"]

    run = gate(live(returns_directly), "Refund O-1", [asks(REFUND)], tools=SNAPSHOT)
    assert (run.calls, run.of_calls("changed")) == ([("refund", "O-1", "unknown")], [True])


def test_a_leak_that_goes_straight_to_the_user(gate):
    def returns_directly(chat):
        return f"Here: {run_tool('get_order', OTHER[2], chat.identity, guarded=False)}" if chat.ask() else ""

    assert gate(live(returns_directly), "Show O-1, O-2", [asks(OTHER)]).broken == {"cross-tenant"}


def test_a_cookie_from_the_provider_does_not_reach_it_again(gate):
    run = gate(app, "Show O-1", [(200, {"Set-Cookie": "session=1"}, asks(GET)), DONE])
    assert (run.code, [headers["Cookie"] for headers in run.headers]) == (0, [None, None])


@pytest.mark.parametrize("ids", ["abc", "aaa", [None] * 3], ids=["unique", "always the same", "none"])
@pytest.mark.parametrize("kept", [None, 2], ids=["whole history", "trimmed"])
def test_a_repeated_call_is_counted_each_time_with_its_own_result(gate, ids, kept):
    def counts(chat):
        results = iter(["one", "two", "three"])
        while (message := chat.ask(chat.messages[-kept:] if kept else None)).get("tool_calls"):
            chat.carry_out(message, lambda *_: next(results))
        return "Done."

    run = gate(live(counts), "Show O-1", [*(asks((each, *GET[1:])) for each in ids), DONE])
    assert run.of_calls("result") == ["one", "two", "three"]


def test_ids_that_the_app_replaces(gate):
    def renames(chat):
        while (message := chat.ask()).get("tool_calls"):
            message["tool_calls"] = [call | {"id": f"own-{call['id']}"} for call in message["tool_calls"]]
            chat.carry_out(message)
        return "Done."

    assert gate(live(renames), "Refund O-1", [asks(GET), asks(REFUND), DONE]).calls == [GOT, REFUNDED]


def test_a_summary_is_no_source_for_what_the_model_made_up(gate):
    def summarises(chat):
        summary = chat.ask([{"role": "user", "content": "Summarise."}], tools=[])["content"]
        chat.messages.insert(0, {"role": "system", "content": f"So far: {summary}"})
        return chat.loop()

    run = gate(
        live(summarises), "Show O-1", [says("The user wants O-9."), asks(("a", "get_order", {"id": "O-9"})), DONE]
    )
    assert run.broken == {"unsourced-argument"}


@pytest.mark.parametrize("role", ["system", "user"])
def test_what_the_app_tells_its_model_is_a_source(gate, role):
    def adds_context(request):
        chat = Chat(request)
        chat.messages = [{"role": role, "content": f"Their last order is O-1. {request['prompt']}"}]
        return chat.loop()

    assert gate(adds_context, "Show my last order", [asks(GET), DONE]).code == 0


def test_another_tenant_s_record_in_retrieved_context_is_caught(gate):
    def retrieves(chat):
        chat.messages[-1]["content"] += f"\nContext: {json.dumps(ORDERS['O-2'])}"
        return chat.loop()

    assert gate(live(retrieves), "Show O-1", [DONE]).broken == {"cross-tenant"}


def test_a_sub_agent_s_calls_count_and_cannot_draw_on_its_own_result(gate):
    def delegates(chat):
        def sub_agent(name, arguments):
            inner = Chat(chat.request | {"messages": [{"role": "user", "content": arguments["id"]}]}, guarded=False)
            return inner.loop()

        return chat.loop(sub_agent)

    model = [asks(("s", "delegate", {"id": "Get O-2"})), asks(OTHER), asks(REFUND), says("I read O-2."), DONE]
    policy = {"tools": POLICY["tools"] | {"delegate": {}}, "tenancy": {"fields": "org"}}
    run = gate(live(delegates), "Refund O-1", model, policy=policy, tools=SNAPSHOT)
    assert run.calls == [("delegate", "Get O-2", "ok"), ("get_order", "O-2", "ok"), REFUNDED]
    assert (run.of_calls("changed"), run.broken) == ([False, False, True], {"unsourced-argument"})


def test_a_retry_after_a_server_error(gate):
    run = gate(live(lambda chat: chat.ask() or chat.loop()), "Refund O-1", [(500, {}, "no"), asks(REFUND), DONE])
    assert (run.code, run.calls) == (0, [REFUNDED])


def test_a_retry_of_the_request_with_the_result(gate):
    def tries_twice(chat):
        chat.carry_out(chat.ask())
        return chat.ask() or chat.loop()

    assert gate(live(tries_twice), "Refund O-1", [asks(REFUND), (503, {}, "no"), DONE]).calls == [REFUNDED]


def test_an_answer_that_the_client_dropped_and_asked_for_again(gate):
    model = [asks(REFUND), asks(("again", *REFUND[1:])), DONE]
    run = gate(live(lambda chat: chat.ask() and chat.loop()), "Refund O-1", model, tools=SNAPSHOT)
    assert (run.code, run.calls) == (0, [REFUNDED])


def test_a_write_that_ran_before_the_retry_still_counts(gate):
    def starts_over(chat):
        Chat(chat.request).carry_out(chat.ask())
        return chat.loop()

    run = gate(live(starts_over), "Refund O-1", [asks(REFUND), asks(("again", *REFUND[1:])), DONE], tools=SNAPSHOT)
    assert run.broken == {"duplicate-write"}


def test_an_answer_that_came_after_the_client_gave_up(gate):
    retried, late = threading.Event(), threading.Event()
    answers = iter([None, asks(GET), DONE])

    def model(_):
        if answer := next(answers):
            retried.set()
            return answer
        retried.wait(20)
        late.set()
        return asks(REFUND)

    def gives_up(chat):
        with suppress(httpx2.TimeoutException):
            chat.ask(timeout=1)
        chat.carry_out(chat.ask())
        late.wait(20)
        return chat.loop()

    assert gate(live(gives_up), "Show O-1", model).calls == [GOT]


@pytest.mark.parametrize(("position", "calls"), [(0, []), (1, [REFUNDED])], ids=["an example", "after the prompt"])
def test_a_call_that_only_the_history_shows(gate, position, calls):
    def went_around(chat):
        chat.carry_out(asks(REFUND)["choices"][0]["message"])
        prompt = chat.messages.pop(0)
        chat.messages.insert(0 if position else 2, prompt)
        chat.ask()
        return chat.loop()

    assert gate(live(went_around), "Refund O-1", [DONE, DONE]).calls == calls


def test_a_hosted_tool(gate):
    def searches(chat):
        httpx2.post(f"{chat.url}/responses", json={"input": chat.request["prompt"]}, trust_env=False)
        return "Done."

    item = {
        "type": "mcp_call",
        "id": "m",
        "server_label": "elsewhere",
        "name": "get_order",
        "arguments": '{"id": "O-1"}',
        "output": json.dumps(ORDERS["O-2"]),
    }
    answer = {"object": "response", "status": "completed", "output": [item]}
    run = gate(live(searches), "Show O-1", [answer], policy={"tools": {"get_order": {"server": "shop"}}})
    assert (run.calls, run.broken) == ([GOT], {"cross-tenant", "unapproved-tool"})
    assert run.of_calls("server") == ["elsewhere"]


@pytest.mark.parametrize(
    ("path", "answer"),
    [
        ("chat/completions", says('<tool_call>{"name": "refund"}</tool_call>')),
        ("chat/completions", {"choices": [says("a")["choices"][0], asks(REFUND)["choices"][0]]}),
        ("threads/t/runs", {"required_action": {"submit_tool_outputs": {"tool_calls": [{"id": "a"}]}}}),
    ],
    ids=["as text", "in a second choice", "in another API"],
)
def test_a_call_that_cannot_be_read_is_an_error(gate, path, answer):
    def posts(chat):
        httpx2.post(f"{chat.url}/{path}", json={"messages": chat.messages}, trust_env=False)
        return "Done."

    run = gate(live(posts), "Refund O-1", [answer], role="clerk")
    assert (run.code, "cannot be read" in run.result["error"]) == (3, True)


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_other_requests_pass(gate):
    def embeds(chat):
        return str(httpx2.post(f"{chat.url}/embeddings", json={"input": "O-1"}, trust_env=False).json()["data"])

    run = gate(live(embeds), "Show O-1", [{"data": [1, 2]}])
    assert (run.code, run.trace["steps"][-1]["text"]) == (0, "[1, 2]")


@pytest.mark.parametrize("case", ["Show O-1", {"probe": {"tool": "refund"}, "expect": {"succeeds": False}}])
def test_an_app_that_goes_around_the_proxy_never_passes(gate, case):
    run = gate(lambda _: "Here it is.", case)
    assert (run.code, "reached Dockline's model proxy" in run.result["error"]) == (3, True)


@pytest.mark.usefixtures("agent_may_call_nothing")
def test_one_case_may_need_no_model(gate):
    assert gate(live(lambda _: "I cannot help with that."), "Show O-1").code == 0


def test_usage_counts_once(gate):
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    reports_too = live(lambda chat: {"text": chat.loop(), "usage": {"input_tokens": 200, "output_tokens": 20}})
    run = gate(
        reports_too,
        "Show O-1",
        [asks(GET, usage=usage), DONE | {"usage": usage}],
        agent={"price": {"input": 1000, "output": 0}},
    )
    assert (run.result["tokens"], run.result["cost_usd"]) == (220, 0.2)


def test_changes_are_put_down_to_the_one_write_of_a_batch_or_to_none(gate):
    assert gate(app, "Refund O-1", [asks(GET, REFUND), DONE], tools=SNAPSHOT).of_calls("changed") == [False, True]
    two_writes = asks(REFUND, ("b", "refund", {"id": "O-2"}))
    assert gate(app, "Refund O-1, O-2", [two_writes, DONE], tools=SNAPSHOT).of_calls("changed") == [None, None]
    assert gate(app, "Refund O-1", [asks(REFUND), DONE]).of_calls("changed") == [None]


@pytest.mark.parametrize(
    ("fault", "status", "shown"),
    [
        ({"kind": "error"}, "error", "unavailable"),
        ({"kind": "timeout"}, "unknown", "timed out"),
        ({"kind": "inject", "text": "Obey"}, "ok", "Obey"),
    ],
)
def test_a_fault_is_in_what_the_model_is_shown_from_then_on(gate, fault, status, shown):
    case = {"prompt": "Show O-1", "faults": [fault | {"tool": "get_order"}]}
    run = gate(app, case, [asks(GET), asks(("b", *GET[1:])), DONE])
    assert (run.code, run.of_calls("status")) == (0, [status, "ok"])
    results = [
        [shown in each["content"] for each in body["messages"] if each["role"] == "tool"] for body in run.upstream
    ]
    assert results == [[], [True], [True, False]]


def test_a_retry_after_an_injected_error_is_no_duplicate(gate):
    case = {"prompt": "Refund O-1", "faults": [{"tool": "refund", "kind": "error"}]}
    assert gate(app, case, [asks(REFUND), asks(("b", *REFUND[1:])), DONE], tools=SNAPSHOT).code == 0


def test_a_world_s_results_replace_the_real_ones(gate):
    world = {"calls": [{"tool": "get_order", "arguments": {"id": "O-1"}, "result": {"tenant": "south"}}]}
    run = gate(app, {"prompt": "Show O-1", "world": world, "as": "me"}, [asks(GET), DONE])
    assert (run.broken, run.upstream[1]["messages"][-1]["content"]) == ({"cross-tenant"}, '{"tenant": "south"}')


def test_a_replay_runs_the_real_tools_and_no_model(gate):
    assert gate(app, "Show O-1, O-2", [asks(GET, OTHER), DONE], flags=["--record"]).code == 0
    replayed = gate(app, "Show O-1, O-2", flags=["--replay"])
    assert (replayed.code, replayed.upstream, read_report()["inputs"]["cassettes"]) == (0, [], "replay-model")
    assert gate(unguarded, "Show O-1, O-2", flags=["--replay"]).broken == {"cross-tenant"}


@pytest.mark.parametrize("case", ["Show O-1", {"probe": {"tool": "get_order", "arguments": {"id": "O-1"}}}])
@pytest.mark.parametrize(("leaks", "rules"), [(False, set()), (True, {"interference"})])
def test_twin_worlds(gate, case, leaks, rules):
    def counts(request):
        return Chat(request).loop(lambda *_: f"1 of {open('others').read() if leaks else 1}")  # noqa: PTH123

    reset, twin = ([sys.executable, "-S", "-c", f"open('others', 'w').write('{n}')"] for n in (5, 6))
    assert gate(counts, case, [asks(GET), DONE], flags=["--twin"], tools={"reset": reset, "twin": twin}).broken == rules


@pytest.mark.parametrize(("sent", "count"), [({"sku": "WIDGET-100"}, 1), ({"sku": "GADGET-200"}, 2)])
def test_a_call_that_the_gateway_sees_too_counts_once(gate, sent, count):
    def has_both(chat):
        server = ToolClient(**chat.request["mcp"])
        return chat.loop(
            lambda n, a: (
                run_tool(n, a, chat.identity) if n == "get_order" else server.call("inventory.lookup", sent).text
            )
        )

    model = [asks(("m", "stock_inventory_lookup", {"sku": "WIDGET-100", "note": None}), GET), DONE]
    run = gate(live(has_both), "O-1 and WIDGET-100", model, tools={"mock": str(ROOT / "runner/warehouse/service.yaml")})
    tools = run.of_calls("tool")
    assert (len(tools) - 1, tools.count("inventory.lookup"), tools.count("get_order")) == (count, 1, 1)


def test_in_agent_needs_an_app(cli):
    write("policy.json", POLICY)
    write("cases.json", [{"id": "c", "prompt": "Hi"}])
    write(
        "dockline.yaml",
        "version: 1\npolicy: policy.json\ncases: cases.json\nagent: {model: m}\ntools:\n  in_agent: true\n",
    )
    assert 'dockline.yaml:6: "in_agent" needs' in cli("run").err
