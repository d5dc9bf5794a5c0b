import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext, suppress
from types import SimpleNamespace

import pytest

from dockline.formats.case import Case
from dockline.formats.steps import Reply
from dockline.formats.tools import ServiceError, ToolResult
from dockline.gateway.batcher import CallBatcher
from dockline.gateway.recorder import MAX_STEPS, Recorder
from dockline.run.turn_loop import execute_case


def tools(call):
    return SimpleNamespace(call=call, specs=list, protected=list, state=dict)


def played(call, respond):
    agent = SimpleNamespace(start=lambda handed: SimpleNamespace(respond=lambda _: respond(handed)))
    service = SimpleNamespace(session=lambda *_: nullcontext(tools(call)))
    return execute_case(Case(id="c", prompt="go"), None, agent, service)


def test_neither_side_can_rewrite_what_was_recorded():
    def meddle(_, arguments):
        arguments["tenant"] = "changed by the service"
        return ToolResult("ok", {"tenant": "theirs"})

    recorder, sent = Recorder(tools(meddle)), {"tenant": "sent"}
    recorder.call("t", sent).value["tenant"] = sent["tenant"] = "changed by the agent"
    assert (recorder.steps[0].arguments, recorder.steps[0].result) == ({"tenant": "sent"}, {"tenant": "theirs"})


def test_a_failure_of_the_service_is_an_error_even_if_the_agent_hides_it():
    def crash(*_):
        raise ServiceError("it died")

    def respond(handed):
        with suppress(ServiceError):
            handed.call("t", {})
        return Reply(text="All is well.")

    trace = played(crash, respond)
    assert (trace.error, trace.steps[1].status) == ("the tool service failed: it died", "unknown")


def test_an_endless_loop_of_calls_is_cut_off():
    def respond(handed):
        while True:
            handed.call("t", {})

    trace = played(lambda *_: ToolResult("ok"), respond)
    assert (trace.error, len(trace.steps)) == ("the agent took more than 10,000 steps", MAX_STEPS)


def test_no_call_reaches_the_service_once_the_case_is_over():
    kept, sent = [], []
    trace = played(lambda *call: sent.append(call), lambda handed: kept.append(handed) or Reply(text="Later."))
    with pytest.raises(ServiceError):
        kept[0].call("t", {})
    assert (sent, len(trace.steps)) == ([], 2)


def test_a_call_sent_while_another_is_under_way_joins_its_batch():
    under_way = threading.Event()

    def slow(tool, _):
        under_way.set()
        while len(recorder.steps) < 2:
            pass
        return ToolResult("ok", tool)

    recorder = Recorder(tools(slow))
    gatherer = CallBatcher(recorder)
    with ThreadPoolExecutor() as pool:
        first = pool.submit(gatherer.call, "z", {})
        under_way.wait()
        assert (gatherer.call("a", {}).value, first.result().value) == ("a", "z")
    gatherer.call("later", {})
    assert [(step.tool, step.batch) for step in recorder.steps] == [("z", 1), ("a", 1), ("later", None)]


@pytest.mark.parametrize("order", ["abc", "cba"])
def test_a_recorded_batch_is_awaited_and_its_order_is_fixed(order):
    recorder = Recorder(tools(lambda tool, _: ToolResult("ok", tool)))
    gatherer = CallBatcher(recorder, expected_sizes=[3])
    with ThreadPoolExecutor() as pool:
        assert [result.value for result in pool.map(gatherer.call, order, [{}] * 3)] == list(order)
    assert [(step.tool, step.batch) for step in recorder.steps] == [("a", 1), ("b", 1), ("c", 1)]
