import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import reduce
from pathlib import Path

import psutil
import pytest

from dockline.formats.identity import Identity
from dockline.formats.tools import ServiceError
from dockline.tools.mock.service import load_mock
from dockline.tools.transport.parent import over_transport
from tests.support import WAREHOUSE, write

pytestmark = pytest.mark.slow

TRANSPORTS = ["stdio", "http"]
CLERK = Identity(tenant="north")
SERVICE = """
version: 1
collections:
  notes: {key: id, private: [body], records: [{tenant: south, id: N-1, body: not for the north}]}
tools:
  echo: {kind: canned, schema: {properties: {it: {}}}, result: {z: $arguments.it, a: null}, latency_ms: 1.0}
  bare: {kind: canned, schema: {properties: {it: {}}}, result: $arguments.it, cost_usd: 0.10}
  add:
    kind: create
    collection: notes
    schema: {properties: {id: {type: string}, body: {}}, required: [id, body]}
    set: {id: $arguments.id, body: $arguments.body}
"""
ODD_VALUES = [
    {"z": None, "a": {"_meta": None}},
    [1.0, 1, -0.0, 1e22, 5e-324, 10**40, True],
    [float("inf")],
    "half \ud800 a pair",
    {"\udfff": 1},
    "\x00\r\n\u2028\x85😀",
    None,
    "x" * (3 << 20),
    *(reduce(lambda inner, _: [inner], range(depth), 0) for depth in (20, 192, 198, 300)),
]


def children():
    return {child for child in psutil.Process().children() if "dockline.tools.transport.child" in child.cmdline()}


@pytest.fixture(scope="module")
def suite(tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    write(folder / "service.yaml", SERVICE)
    parts = {"policy": "policy.json", "cases": "cases", "identities": {"clerk": CLERK.to_json()}}
    return write(folder / "dockline.yaml", {"version": 1, **parts, "tools": {"mock": "service.yaml"}})


@pytest.fixture(scope="module", params=TRANSPORTS)
def wired(request, suite):
    with closing(over_transport(suite, request.param)) as service:
        yield service


def everything_seen(service, calls):
    with service.session("clerk", CLERK) as session:
        protected = [value.to_json() for value in session.protected()]
        results = [vars(session.call(*each)) for each in calls]
        return json.dumps([protected, [vars(spec) for spec in session.specs()], results, session.state()])


@pytest.mark.parametrize("value", ODD_VALUES, ids=range(len(ODD_VALUES)))
def test_odd_values_arrive_as_they_do_in_process(wired, suite, value):
    calls = [("echo", {"it": value}), ("bare", {"it": value}), ("add", {"id": "N-2", "body": value})]
    is_same = everything_seen(wired, calls) == everything_seen(load_mock(suite.with_name("service.yaml")), calls)
    assert is_same


def test_odd_tool_names_are_refused_as_they_are_in_process(wired, suite):
    calls = [(name, {}) for name in ("", " é\n", "\ud800", "dockline.note", "x" * 100_000)]
    seen = everything_seen(wired, calls)
    assert seen == everything_seen(load_mock(suite.with_name("service.yaml")), calls)
    assert seen.count('"unknown_tool"') == len(calls)


def test_sessions_on_several_threads_each_have_their_own_state(wired):
    def bodies_after_adding(body):
        with wired.session("clerk", CLERK) as session:
            session.call("add", {"id": "N-2", "body": body})
            return [note["body"] for note in session.state()["notes"][1:]]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(bodies_after_adding, range(24))) == [[body] for body in range(24)]


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_dead_child_is_a_service_error(suite, transport):
    before = children()
    with closing(over_transport(suite, transport)) as service, service.session(None, None) as session:
        assert session.call("bare", {"it": 1}).value == 1
        [child] = children() - before
        child.kill()
        with pytest.raises(ServiceError, match="the mock's process"):
            session.call("bare", {"it": 1})


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_child_that_cannot_start_says_why(tmp_path, transport):
    with closing(over_transport(tmp_path / "gone.yaml", transport)) as service:
        for _ in range(2):
            with pytest.raises(ServiceError, match=r"ends: \S*gone.yaml: no such suite"), service.session(None, None):
                pass


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_the_warehouse_traces_are_the_same_bytes_and_no_process_is_left(cli, transport):
    before = children()
    assert cli("run", "--suite", WAREHOUSE, "--out", "here").code == 0
    assert cli("run", "--suite", WAREHOUSE, "--out", "there", "--transport", transport, "--jobs", "4").code == 0
    here, there = (Path(out, "traces.jsonl").read_bytes().splitlines(keepends=True) for out in ("here", "there"))
    assert there == here
    assert children() <= before
