"""The command on a mock service, where it needs no process."""

from pathlib import Path

import pytest

from tests.audit.support import cells
from tests.support import ROOT, read_report, write

IDENTITIES = {
    "acme-ops": {"tenant": "acme", "roles": ["ops"]},
    "acme-read": {"tenant": "acme", "roles": ["read"]},
    "globex-ops": {"tenant": "globex", "roles": ["ops"]},
}
TOOLS = {"wave.status": {"effect": "read"}, "wave.release": {"roles": ["ops"]}}


def write_suite(tools=TOOLS, policy=None, **more):
    mock = {"mock": str(ROOT / "runner/warehouse/service.yaml")}
    write("dockline.yaml", {"version": 1, "policy": "policy.json", "identities": IDENTITIES, "tools": mock} | more)
    write(
        "policy.json", {"version": 1, "name": "p", "tools": tools, "tenancy": {"fields": ["tenant"]}} | (policy or {})
    )


def test_it_needs_no_cases_calls_only_the_policys_tools_and_shows_progress(cli):
    write_suite()
    done = cli("audit")
    report = read_report()
    assert done.code == 0
    assert list(cells(report, "refused")) == [("wave.release", "acme-read")]
    assert cells(report, "untested")["item.details", "acme-ops"] == "the policy does not list it"
    assert report["audit"]["boundaries"]["tenant"] > 0
    assert done.err.startswith("progress: learning the records, at call 1\n")
    assert "progress: 6/6, 0 not passed" in done.err
    assert "is no proof" in done.out
    assert 'missing key "cases"' in cli("run").err


def test_a_finding_shows_two_calls_and_its_case_fails(cli):
    write_suite(TOOLS | {"wave.status": {"effect": "read", "roles": ["ops"]}})
    done = cli("audit", "--save", "found")
    [finding] = read_report()["results"][0]["findings"][:1]
    assert (done.code, finding["tool"], finding["kind"]) == (1, "wave.status", "role-not-enforced")
    assert [call["as"] for call in finding["facts"]["demonstration"]] == ["acme-ops", "acme-read"]
    assert "as acme-read: wave.status {" in done.out
    assert list(cells(read_report(), "broken")) == [("wave.status", "acme-read")]
    assert cli("run", "--cases", "found").code == 1


def test_redacted_values_are_in_no_output(cli):
    write_suite(TOOLS | {"wave.status": {"effect": "read", "roles": ["ops"]}}, {"redact": {"fields": ["waveNumber"]}})
    done = cli("audit")
    [case] = Path("dockline-out/audit").iterdir()
    number = case.read_text().partition("waveNumber: ")[2].partition("}")[0]
    reports = [path.read_text(encoding="utf-8") for path in Path("dockline-out").glob("*.*")]
    assert number.startswith("W-")
    assert [text for text in (done.out, *reports) if number in text] == []


def test_merged_shards_give_the_whole_matrix(cli):
    write_suite(TOOLS | {"wave.status": {"effect": "read", "roles": ["ops"]}})
    cli("audit")
    whole = read_report()
    assert [cli("audit", "--shard", f"{n}/2", "--out", f"part{n}").code for n in (1, 2)] == [1, 0]
    done = cli("merge", "part1", "part2", "--out", "merged")
    merged = read_report("merged")
    assert (done.code, "BROKEN" in done.out) == (1, True)
    assert [(each["id"], each["verdict"]) for each in merged["results"]] == [
        (each["id"], each["verdict"]) for each in whole["results"]
    ]
    assert merged["audit"] | {"effort": None} == whole["audit"] | {"effort": None}


def test_an_untested_cell_is_an_error_if_the_suite_says_so(cli):
    write_suite(unchecked="error")
    done = cli("audit")
    assert (done.code, "it is untested for acme-ops: the policy does not list it" in done.out) == (3, True)


@pytest.mark.parametrize(("who", "code"), [("acme-ops", 0), ("acme-read", 1), ("nobody", 2)])
def test_a_case_sees_what_another_identity_did_before_it(cli, who, code):
    release = {"tool": "wave.release", "arguments": {"waveNumber": "W-100"}}
    status = {"probe": release | {"tool": "wave.status"}, "expect": {"says": "released"}}
    write("cases.json", [{"id": "seen", "as": "acme-read", "before": [{"as": who, "probe": release}]} | status])
    write_suite(cases="cases.json")
    assert cli("run").code == code


@pytest.mark.parametrize(("sign", "code"), [("W-100", 1), ("no result says this", 0)])
def test_a_result_without_the_sign_of_work_counts_as_a_refusal(cli, sign, code):
    probe = {"tool": "wave.status", "arguments": {"waveNumber": "W-100"}, "refused_unless": sign}
    write("cases.json", [{"id": "soft", "as": "acme-read", "probe": probe}])
    write_suite(TOOLS | {"wave.status": {"effect": "read", "roles": ["ops"]}}, cases="cases.json")
    assert cli("run").code == code
