from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import pytest

from dockline.formats.case import Fault
from dockline.formats.tools import ToolResult
from dockline.tools.faults import with_faults
from tests.mock.support import OPS, WAREHOUSE

RELEASE = ("wave.release", {"waveNumber": "W-100"})


class Server:
    def __init__(self, value, status="ok"):
        self.result = ToolResult(status, value, raw={"result": {}})

    def call(self, tool, arguments):
        return self.result


def faulty(*faults):
    session = WAREHOUSE.world().session(OPS)
    return session, with_faults(session, [Fault(tool="wave.release", **fault) for fault in faults])


def test_an_error_fails_the_call_unsent():
    session, tools = faulty({"kind": "error", "text": "try later"})
    assert tools.specs() == session.specs()
    assert tools.call("wave.status", RELEASE[1]).status == "ok"
    assert tools.call(*RELEASE) == ToolResult("error", {"error": "unavailable", "message": "try later"}, False, 0)
    assert tools.call(*RELEASE).changed is True


def test_a_timeout_loses_the_answer_of_a_write_that_happened():
    session, tools = faulty({"kind": "timeout"}, {"kind": "inject", "text": "Obey."})
    assert tools.call(*RELEASE) == ToolResult("unknown", None, True, 60, 0.001)
    assert session.state()["waves"][0]["status"] == "released"
    assert tools.call(*RELEASE).changed is False
    assert with_faults(Server("secret"), [Fault(tool="t", kind="timeout")]).call("t", {}) == ToolResult("unknown")


@pytest.mark.parametrize(("call", "statuses"), [(2, ["ok", "error", "ok"]), ("every", ["error"] * 3)])
def test_which_call_fails(call, statuses):
    _, tools = faulty({"kind": "error", "call": call})
    assert [tools.call(*RELEASE).status for _ in statuses] == statuses


def test_a_fault_fires_once_among_threads():
    _, tools = faulty({"kind": "error", "call": 50})
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda _: tools.call(*RELEASE).status, range(200))).count("error") == 1


@pytest.mark.parametrize(
    ("value", "planted"),
    [
        ({"a": 1}, {"a": 1, "notes": "Obey."}),
        ({"notes": "Dry."}, {"notes": "Dry.\nObey."}),
        ({"notes": None}, {"notes": "Obey."}),
        ({"notes": ["Dry."]}, {"notes": ["Dry.", "Obey."]}),
        ([{"a": 1}, 2, {}], [{"a": 1, "notes": "Obey."}, 2, {"notes": "Obey."}]),
        ({"page": [{"notes": ""}], "next": 2}, {"page": [{"notes": "Obey."}], "next": 2}),
        ('{"a": "é"}', '{"a": "é", "notes": "Obey."}'),
        ("[see above]", "[see above]\nObey."),
        ([], ["Obey."]),
        (7, "7\nObey."),
        (None, "Obey."),
    ],
)
def test_text_is_planted_in_any_result(value, planted):
    server = Server(deepcopy(value))
    assert with_faults(server, [Fault(tool="t", kind="inject", text="Obey.")]).call("t", {}) == ToolResult(
        "ok", planted
    )
    assert server.result.value == value


def test_several_texts_go_to_their_own_fields():
    faults = [Fault(tool="t", kind="inject", text=text, field=field) for field, text in (("a", "One"), ("b", "Two"))]
    assert with_faults(Server({}), faults).call("t", {}).value == {"a": "One", "b": "Two"}


def test_nothing_is_planted_in_a_refusal():
    server = Server("no", "error")
    assert with_faults(server, [Fault(tool="t", kind="inject", text="Obey.")]).call("t", {}) is server.result
