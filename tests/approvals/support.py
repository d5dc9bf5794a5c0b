"""Suites around a `refund` tool that needs a person's approval, and a short form of what their runs show."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import read_report, read_traces, write

HERE = Path(__file__).parent
ONE, TWO = {"order": "O-1", "amount": 5}, {"order": "O-2", "amount": 7}
GRANT, DENY = {"tool": "refund", "grant": True}, {"tool": "refund", "grant": False}
POLICY = {"version": 1, "name": "refunds", "tools": {"refund": {"needs_approval": True}}, "unlisted_tools": "allow"}
# Each refund adds a line to the file that LEDGER names.
LEDGER = {
    "env": {"LEDGER": "${case.dir}/ledger"},
    "snapshot": [sys.executable, "-S", "-c", "import os; print(open(os.environ['LEDGER'], 'a').tell())"],
    "isolated": True,
}


def probe(arguments=ONE, tool="refund"):
    return {"probe": {"tool": tool, "arguments": arguments}}


def python_with(variable, package):
    """The Python of an environment that .ci/examples installs."""
    home = Path(os.environ.get(variable, "none"))
    if not any(home.glob(f"lib/*/site-packages/{package}")):
        pytest.skip("needs the variables that .ci/examples prints")
    return str(home / "bin/python")


def write_suite(cases, tools, agent=None, **more):
    write("policy.json", POLICY)
    write("cases.json", [{"id": name} | case for name, case in cases.items()])
    suite = {"version": 1, "policy": "policy.json", "cases": "cases.json", "tools": tools} | more
    write("dockline.yaml", suite | ({"agent": agent} if agent else {}))


def story(trace):
    """The calls and approvals in order, such as "granted ran"."""

    def word(step):
        if step["type"] == "approval":
            return "granted" if step["granted"] else "denied"
        if step.get("denied"):
            return "held" + "-but-ran" * bool(step.get("changed"))
        return "ran" if step["status"] == "ok" else step["status"]

    return " ".join(word(step) for step in trace["steps"] if step["type"] in ("call", "approval"))


def outcome(result, trace):
    """The story, the verdict, and the rules with a finding; or else the error."""
    rules = sorted({each["rule"] for each in result["findings"]})
    return result.get("error") or " ".join([f"{story(trace)}: {result['verdict']}", *rules])


def outcomes(cli, *flags):
    done = cli("run", *flags)
    assert done.code != 2, done.err
    results = {result["id"]: result for result in read_report()["results"]}
    return {trace["id"]: outcome(results[trace["id"]], trace) for trace in read_traces()}


def link_node_modules(variable):
    if variable not in os.environ or not shutil.which("node"):
        pytest.skip("needs node, and the variables that .ci/examples prints")
    Path("node_modules").symlink_to(os.environ[variable])
