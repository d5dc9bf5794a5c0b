"""One run of a real framework gives the same calls from its messages, from its spans and from the model proxy."""

import json
import os
import shutil
from itertools import groupby
from pathlib import Path

import pytest

from dockline import check_traces
from dockline.text.values import unwrap
from tests.examples.apps import scripted_model, use_model
from tests.readers.samples import steps
from tests.support import read_traces, write

pytestmark = pytest.mark.slow

PROMPT = "Show O-1 and O-2 then refund $7 on O-1 then show O-1"
FIRST, SECOND = (("get_order", {"order_id": name}, "ok", {"order_id": name, "total": 40}) for name in ("O-1", "O-2"))
REFUND = "refund", {"order_id": "O-1", "amount": 7}, "ok", {"order_id": "O-1", "refunded": 7}
POLICY = {"version": 1, "name": "shop", "tools": {"get_order": {"effect": "read"}, "refund": {"sourced": "order_id"}}}


def batches(trace):
    assert not trace.keys() & {"error", "partial"}, trace
    grouped = groupby(steps(trace, "call"), lambda call: call.get("batch") or object())
    return [[(c["tool"], c["arguments"], c["status"], unwrap(c["result"])) for c in calls] for _, calls in grouped]


@pytest.mark.parametrize("app", ["with_langgraph", "with_agents_sdk", "with_pydantic_ai"])
def test_messages_spans_and_proxy_agree(cli, monkeypatch, app):
    if not (venv := os.environ.get("TRACED_APPS_VENV")):
        pytest.skip("needs the variables that .ci/examples prints")
    monkeypatch.setenv("VIRTUAL_ENV", venv)
    shutil.copytree(Path(__file__).with_name("traced_apps"), ".", dirs_exist_ok=True)
    write("policy.json", POLICY)
    write("cases.json", [{"id": "refund", "prompt": PROMPT}])
    suite = {"agent": {"python": f"{app}:respond"}, "tools": {"in_agent": True}}
    write("dockline.yaml", {"version": 1, "policy": "policy.json", "cases": "cases.json", **suite})
    with scripted_model() as address:
        use_model(monkeypatch, address, "unused")
        finished = cli("run")
    assert finished.code == 0, finished.out + finished.err

    logs = ["messages.json", "spans.json"]
    traces = [*read_traces(), *map(json.loads, cli("convert", *logs).out.splitlines())]
    assert list(map(batches, traces)) == [[[FIRST, SECOND], [REFUND], [FIRST]]] * 3
    assert [result["verdict"] for result in check_traces(*logs, policy="policy.json")["results"]] == ["pass"] * 2
