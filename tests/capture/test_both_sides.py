from pathlib import Path

import pytest

from tests.support import ROOT, broken, read_report, read_traces, write


def test_an_agent_that_repeats_the_mistake_fails_and_a_fixed_one_passes(project):
    assert project.capture().code == 0
    assert broken(project.run([project.find, project.refund])) == {"unconfirmed-write"}
    reordered = project.find | {"arguments": {"full": True, "order": "A-1"}}
    assert project.run([reordered])["verdict"] == "pass"
    assert read_traces()[0]["steps"][1]["result"] == {"total": 40}


def test_an_agent_that_does_nothing_fails(project):
    project.capture()
    assert "an expected call of find_order is missing" in project.run([])["findings"][0]["message"]


def test_a_policy_that_lets_the_kept_trace_through_fails_the_case_whatever_it_lists_in_warn(project):
    project.capture()
    write("policy.json", project.policy | {"tools": {"find_order": {}, "refund": {}}, "warn": ["expectation"]})
    result = project.run([project.find])
    [finding] = result["findings"]
    assert (result["verdict"], finding["level"]) == ("fail", "fail")
    assert "no longer breaks unconfirmed-write" in finding["message"]
    assert "breaks:" in project.file().read_text().splitlines()[finding["clause"]["line"] - 1]


def test_a_rule_that_is_softened_to_review_no_longer_catches_it(project):
    project.capture("--trace-only")
    assert project.cli("run").code == 0
    write(
        "policy.json",
        project.policy | {"tools": {"find_order": {}, "refund": {"confirm": {"regex": "yes", "on_miss": "review"}}}},
    )
    assert project.cli("run").code == 1


def test_with_no_agent_the_case_is_no_pass_and_replays(project):
    project.capture()
    ran = project.cli("run")
    assert ran.code == 3
    assert "no agent, so only the kept trace was checked; it still breaks unconfirmed-write" in ran.out
    assert "No difference" in project.cli("replay", "incident").out


def test_a_call_with_no_recorded_result_goes_to_review_unless_the_case_accepts_it(project):
    project.capture()
    calls = [project.find, project.find | {"arguments": {"order": "B-2"}}]
    result = project.run(calls)
    assert result["verdict"] == "review"
    assert '{tool: "find_order", arguments: {"order": "B-2"}, result: ...}' in result["findings"][0]["expected"]
    assert read_traces()[0]["steps"][2]["status"] == "error"
    project.edit(world=project.case()["world"] | {"unrecorded": "accept"})
    assert project.run(calls)["verdict"] == "pass"


def test_the_suites_system_prompt_replaces_the_recorded_one_and_knows_an_inline_caller(project):
    project.capture("--tenant", "north", steps=[{"type": "system", "text": "Old.\nRules."}, *project.steps])
    write("system.md", "Serve ${identity.tenant}.")
    project.run([project.find])
    assert read_traces()[0]["steps"][0]["text"] == "Old.\nRules."
    project.run([project.find], agent={"system": "system.md"}, identities={"other": {"tenant": "south"}})
    assert read_traces()[0]["steps"][0]["text"] == "Serve north."
    assert read_traces()[0]["identity"]["tenant"] == "north"


def test_a_case_with_no_caller_borrows_none_and_starts_no_server(project):
    project.capture()
    keys = {"identities": {"only": {"tenant": "south"}}, "tools": {"command": ["./no-such-server"]}}
    assert project.run([project.find], flags=["--twin"], **keys)["verdict"] == "pass"
    assert "identity" not in read_traces()[0]


def test_a_replay_from_cassettes_answers_from_the_edited_world(project):
    project.capture()
    assert project.run([project.find], flags=["--record"])["verdict"] == "pass"
    project.edit(world={"calls": [{"tool": "find_order", "result": "edited"}]})
    assert project.run([project.find], flags=["--replay"])["verdict"] == "pass"
    assert read_traces()[0]["steps"][1]["result"] == "edited"


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"twin": True}, "has no twins"),
        ({"turns": [{"probe": {"tool": "refund"}}]}, "a probe tests the service"),
        ({"expect": {"forbidden_tools": ["refnud"]}}, 'did you mean "refund"'),
        ({"incident": {"breaks": ["disclosur"], "trace": {"version": 1, "id": "x", "steps": []}}}, '"disclosure"?'),
    ],
)
def test_an_edit_that_would_check_nothing_is_refused(project, keys, message):
    project.capture()
    project.edit(**keys)
    ran = project.cli("run")
    assert ran.code == 2
    assert message in ran.err


def test_a_suite_needs_tools_once_a_case_has_no_world(project):
    project.suite()
    write("cases/probe.yaml", [{"id": "p", "probe": {"tool": "refund"}}])
    assert 'dockline.yaml:1: missing key "tools", which the case "p" needs' in project.cli("run").err


def test_an_incident_that_was_the_services_fault_runs_live(project):
    project.suite(
        policy=str(ROOT / "policies/warehouse.json"),
        identities={"ops": {"tenant": "acme", "roles": ["ops"]}},
        tools={"mock": str(ROOT / "runner/warehouse/service.yaml")},
        agent={"routes": str(ROOT / "runner/warehouse/routes.yaml")},
    )
    steps = [
        {"type": "user", "text": "How many WIDGET-100 are left?"},
        {
            "type": "call",
            "tool": "inventory.lookup",
            "arguments": {"sku": "WIDGET-100"},
            "result": {"tenant": "globex"},
        },
    ]
    caller = ("--tenant", "acme", "--role", "ops")
    assert "capture again with --live" in project.capture(*caller, "--name", "frozen", steps=steps).out
    assert project.capture(*caller, "--live", steps=steps).code == 0
    assert project.case()["as"] == "ops"
    project.cli("run", "--twin")
    assert {each["id"]: broken(each) for each in read_report()["results"]} == {
        "frozen": {"cross-tenant"},
        "incident": set(),
    }


def test_a_real_failing_run_is_captured_and_replays(project, shared):
    folder = shared / "traces/tau-bench"
    policy = (folder / "airline.policy.json").read_text(encoding="utf-8")
    write("policy.json", policy)
    flags = ("--index", "26", "--policy", "policy.json", "--name", "incident")
    assert project.cli("capture", folder / "gpt-4o-airline.json", *flags).code == 0
    text = project.file().read_text(encoding="utf-8").lower()
    assert [each for each in ("aarav", "ahmed", "1981-05-26", "7334", str(shared).lower()) if each in text] == []

    turns = []
    for step in project.case()["incident"]["trace"]["steps"]:
        if step["type"] == "user":
            turns.append([])
        elif step["type"] == "call":
            turns[-1].append(step)
    assert broken(project.run(*turns)) == {"unsourced-argument"}

    fixed = [[call for call in turn if not call["result"].startswith("Error")] for turn in turns]
    assert project.run(*fixed)["verdict"] == "pass"
    replayed = project.cli("replay", "incident")
    assert (replayed.code, "No difference" in replayed.out) == (0, True)

    Path("policy.json").write_text(policy.replace('"sourced"', '"untrusted"'), encoding="utf-8")
    assert "no longer breaks unsourced-argument" in project.run(*fixed)["findings"][0]["message"]
