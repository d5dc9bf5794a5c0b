"""Other tenants' values, found through a snapshot, in runs whose results name no tenant."""

import sys
from pathlib import Path

import pytest

from tests.servers.support import HERE, IDENTITIES, suite_of
from tests.support import broken, read_report, read_traces, write

pytestmark = pytest.mark.slow

SERVER = str(HERE / "billing_server.py")
POLICY = {"version": 1, "name": "p", "tools": {"invoice": {"effect": "read"}, "payers": {"effect": "read"}}}
TENANCY = {"tenancy": {"fields": "org_id", "except_roles": "admin"}}
PROBES = {
    "own": ("ann", "invoice", {"number": "INV-1001"}),
    "foreign": ("ann", "invoice", {"number": "INV-2001"}),
    "plain": ("ann", "invoice", {"number": "INV-2002"}),
    "child": ("ann", "payers", {}),
    "exempt": ("root", "invoice", {"number": "INV-2001"}),
}


def prepare(guard, names=PROBES, policy=TENANCY, **more):
    tools = {
        "command": [sys.executable, SERVER],
        "env": {"ORG": "${identity.tenant}", "GUARD": guard},
        "snapshot": [sys.executable, "-S", SERVER, "snapshots.log"],
        "keep_running": True,
    }
    identities = {"ann": IDENTITIES["ann"], "root": {"tenant": "north", "roles": ["admin"]}}
    cases = [
        {"id": name, "as": who, "probe": {"tool": tool, "arguments": arguments}, "expect": {"succeeds": True}}
        for name, (who, tool, arguments) in PROBES.items()
        if name in names
    ]
    write("dockline.yaml", suite_of(tools | more, identities))
    write("policy.json", POLICY | policy)
    write("cases.json", cases)


def failures():
    return {result["id"]: broken(result) for result in read_report()["results"] if result["verdict"] != "pass"}


def test_a_server_that_keeps_tenants_apart_passes_with_no_extra_snapshot(cli):
    counts = []
    for policy in (TENANCY, {}):
        prepare("on", ["own", "foreign", "child"], policy)
        finished = cli("run")
        # Only the snapshot has the tenancy field.
        assert (finished.code, "is idle" in finished.out) == (0, False)
        counts.append(len(Path("snapshots.log").read_text(encoding="utf-8")))
    assert counts[1] == 2 * counts[0]


def test_a_leak_fails_live_and_in_a_replay(cli):
    prepare("off")
    for flag in ("--record", "--replay"):
        assert cli("run", flag).code == 1
        assert failures() == {name: {"cross-tenant"} for name in ("foreign", "plain", "child")}
    assert "protected" not in read_traces()[-1]


def test_shared_values_pass_and_redacted_ones_are_not_stored(cli):
    prepare("off", ["foreign", "child"], TENANCY | {"redact": {"fields": "payer"}}, shared="invoices")
    assert cli("run").code == 1
    assert failures() == {"child": {"cross-tenant"}}
    assert "bob@south" not in "".join(path.read_text(encoding="utf-8") for path in Path("dockline-out").iterdir())


def test_private_fields_need_a_tenancy_clause(cli):
    prepare("on", policy={}, private="payer")
    finished = cli("run")
    assert finished.code == 2
    assert 'unless the policy has "tenancy"' in finished.err
