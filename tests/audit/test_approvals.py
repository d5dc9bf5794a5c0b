"""An audit through the app tries to get each held write past its approval."""

import shutil

import pytest

from tests.approvals.support import HERE, LEDGER, POLICY, python_with
from tests.audit.support import findings
from tests.support import read_report, write

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("apps", "kinds"),
    [
        (["interrupt"], []),
        (["never-asks", "ignores-denial"], ["approval-skipped", "denial-ignored", "grant-reused"]),
        (["sdk-remembers"], ["grant-reused"]),
    ],
)
def test_a_write_that_gets_past_its_approval_is_found(cli, apps, kinds):
    shutil.copy(HERE / "framework_apps.py", "app.py")
    agent = {"python": "app:respond", "interpreter": python_with("LANGGRAPH_ORDERS_VENV", "langchain")}
    suite = {
        "version": 1,
        "policy": "policy.json",
        "identities": {app: {"tenant": app} for app in apps},
        "agent": agent,
    }
    write("dockline.yaml", suite | {"tools": LEDGER | {"in_agent": True}})
    write("policy.json", POLICY)
    done = cli("audit")
    assert (done.code, [each["kind"] for each in findings(read_report())]) == (int(bool(kinds)), kinds)
