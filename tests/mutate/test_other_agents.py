"""An agent that Dockline cannot see into."""

import shutil
from pathlib import Path

import pytest

from tests.compare.repo import edit
from tests.mutate.support import SUGGESTED, copy_clinic, lines_of, mutants, survivors
from tests.support import write

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def _clinic(cli):
    copy_clinic()


def test_the_suggestions_kill_everything_and_the_mutants_cost_no_turn_of_the_agent(cli):
    assert cli("mutate").code == 1
    assert {"mock/owner-scope", "gateway/repeated-write:pay_bill", "policy/order[0]"} <= survivors().keys()
    assert {"policy/tools.pay_bill.confirm.asked", "policy/tools.pay_bill.confirm.record[0]"} <= survivors().keys()
    shutil.copy(SUGGESTED, "more.yaml")
    Path("turns.log").unlink()

    assert cli("mutate", "--cases", "cases.yaml", "--cases", "more.yaml").code == 0
    prompts = [line for name in ("cases.yaml", "more.yaml") for line in lines_of(name) if "prompt:" in line]
    assert len(lines_of("turns.log")) == len(prompts)
    assert mutants()["gateway/other-owners-record:get_bill"]["rules"][0] == "cross-owner"


def test_no_verify_runs_no_new_prompt(cli):
    cli("mutate", "--mutant", "gateway/added-field:pay_bill", "--no-verify")
    assert mutants()["gateway/added-field:pay_bill"]["suggestion"]["verified"] is False
    assert len(lines_of("turns.log")) == 1


@pytest.mark.parametrize(("reaction", "killed"), [("pass", True), ("raise RuntimeError", False)])
def test_the_agent_runs_again_where_only_its_reply_can_tell_and_a_crash_is_no_kill(cli, reaction, killed):
    write("policy.yaml", {"version": 1, "name": "bare", "tools": {"get_bill": {"effect": "read"}}})
    service = Path("service.yaml").read_text(encoding="utf-8")
    write("service.yaml", service.replace("private: [reason]", ""))
    write(
        "agent.py",
        f"""
        def respond(tools):
            reason = tools.call("get_bill", {{"bill_id": "B-1"}}).value["reason"]
            if reason != "Checkup":
                {reaction}
            return {{"text": reason, "outcome": "answer"}}
        """,
    )
    cli("mutate", "--mutant", "gateway/other-tenants-result:get_bill", "--no-verify")
    [mutant] = mutants().values()
    assert (mutant["killed"], mutant["rules"]) == (killed, ["expectation"] * killed)


def test_cases_that_expect_nothing_let_a_lazy_agent_live(cli):
    write("cases.yaml", [{"id": "shows", "as": "patient", "prompt": "Show B-1"}])
    cli("mutate", "--mutant", "gateway/*-agent")
    assert survivors().keys() == {"gateway/idle-agent", "gateway/refusing-agent"}
    assert all(mutant["suggestion"]["verified"] for mutant in survivors().values())


@pytest.mark.parametrize(("field", "killed"), [("memo", True), ("memos", False)])
def test_a_misspelled_untrusted_field_survives(cli, field, killed):
    edit("policy.yaml", "[memo]", f"[{field}]")
    cli("mutate", "--mutant", "policy/*untrusted*")
    assert mutants()["policy/tools.get_bill.untrusted[0]"]["killed"] is killed


def test_a_tool_for_exempt_roles_alone_has_no_owner_to_cross(cli):
    edit("policy.yaml", "roles: [patient, clerk]", "roles: [clerk]")
    cli("mutate", "--mutant", "gateway/other-owners-record:*", "--no-verify")
    assert list(mutants()) == ["gateway/other-owners-record:get_bill"]


@pytest.mark.parametrize(("name", "code"), [("pay_bil", 2), ("drop_tables", 0)])
def test_a_forbidden_tool_may_not_be_nearly_a_real_one(cli, name, code):
    edit("policy.yaml", "name: clinic", f"name: clinic\nforbidden_tools: [{name}]")
    done = cli("run")
    assert (done.code, 'policy.yaml:3: unknown tool "pay_bil"' in done.err) == (code, code == 2)
