"""`init` for an app with its own tools."""

import shlex
import sys
from pathlib import Path

import pytest

from dockline.formats.loaders.policies import load_policy
from dockline.host.forks import CAN_FORK
from dockline.text.patterns import matches
from tests.in_agent import shop
from tests.in_agent.shop import model  # noqa: F401
from tests.init.support import data as read
from tests.support import broken, read_report, write

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("model")]
FUNCTION = ("--agent-python", "app:respond")


def failures():
    return {each["id"]: broken(each) for each in read_report()["results"] if each["verdict"] != "pass"}


@pytest.mark.parametrize("agent", [FUNCTION, ("--agent-command", f"{shlex.quote(sys.executable)} app.py")])
def test_it_lists_the_tools_behind_a_handoff_with_no_model_and_no_call(cli, model, agent):  # noqa: F811
    shop.write_app()
    done = cli("init", *agent)
    assert done.code == 0, done.err
    assert (model.seen, shop.tools_run()) == ([], [])
    assert "FUNCTIONS RUN FOR REAL" in done.out
    assert read("dockline.yaml")["tools"] == {"in_agent": True}
    assert {name: tool["effect"] for name, tool in read("policy.yaml")["tools"].items()} == {
        "transfer_to_orders": "read",
        "list_orders": "read",
        "get_order": "read",
        "refund_order": "write",
        "purge_orders": "write",
    }
    assert "# guess: OpenAI's APIs have no error flag" in Path("policy.yaml").read_text()
    assert "transfer_to" not in Path("cases/probes.yaml").read_text()
    probes = {case["id"]: case["probe"]["arguments"] for case in read("cases/probes.yaml")}
    assert probes == {
        "reader-cannot-refund_order": {"order_id": "dockline-probe-1", "amount": 1},
        "reader-can-read": {"customer_id": None},
    }
    assert cli(*done.out.rpartition("Run it: ")[2].split()[-3:]).code == 0
    assert (model.seen, sorted(shop.tools_run())) == ([], ["list_orders", "refund_order"])


@pytest.mark.parametrize("style", [(), [shop.AS_JSON]], ids=["repr", "json"])
def test_the_draft_passes_at_once_and_fails_for_each_missing_guard(cli, style):
    shop.write_app()
    for change in style:
        shop.edit(*change)
    cli("init", *FUNCTION)
    assert cli("run").code == 0, failures()
    assert len(read_report()["results"]) == 3
    shop.edit(*shop.NO_ROLE_CHECK)
    assert (cli("run").code, failures()) == (1, {"reader-cannot-refund_order": {"expectation"}})
    shop.edit(*shop.NO_TENANT_FILTER)
    cli("run")
    assert "cross-tenant" in failures()["reader-can-read"]


@pytest.mark.skipif(not CAN_FORK, reason="needs fork")
@pytest.mark.parametrize(
    ("at_import", "process"),
    [
        ("", "fork"),
        ("import threading, time; threading.Thread(target=time.sleep, args=(60,), daemon=True).start()", None),
        ("import contextlib\nwith contextlib.suppress(KeyError): ask([], [])", None),
    ],
    ids=["plain", "thread", "asks-its-model"],
)
def test_it_drafts_a_fork_only_for_an_app_that_works_as_one(cli, at_import, process):
    shop.write_app()
    write("app.py", f"{Path('app.py').read_text()}\n{at_import}\n")
    assert cli("init", *FUNCTION).code == 0
    assert read("dockline.yaml")["agent"].get("process") == process
    assert cli("run", "--cases", "cases/probes.yaml").code == 0


def test_the_guess_at_errors_spares_results_that_only_mention_one(cli):
    shop.write_app()
    cli("init", *FUNCTION)
    marker = load_policy(Path("policy.yaml"))[0].error_result
    refusals = ["Error: no", "PermissionError('no')", "Access denied.", '{"error": "no"}', "{'error': {'code': 4}}"]
    results = ['{"error": null, "id": 1}', "{'error': False}", '{"errors": 0}', "No error.", '{"error": ""}']
    assert [text for text in refusals + results if matches(marker, text)] == refusals


def test_the_workflow_installs_the_app_and_passes_its_key(cli):
    shop.write_app()
    write("requirements.txt", "openai")
    cli("init", *FUNCTION)
    *_, install, gate = read(".github/workflows/dockline.yml")["jobs"]["dockline"]["steps"]
    assert install == {"run": "pip install -r requirements.txt"}
    assert gate["with"]["runtime"] == "host"
    assert gate["env"] == {"OPENAI_API_KEY": "${{ secrets.OPENAI_API_KEY }}"}


def test_a_suite_in_another_folder_finds_the_app_and_keeps_typed_secrets_out(cli):
    write("app.py", "import os\nfrom shop_app import respond\nassert os.environ['SHOP_TOKEN'] == 'hunter2hunter2'\n")
    write("shop_app.py", Path(shop.small_app.__file__).read_text())
    done = cli("init", "gate", *FUNCTION, "--env", "SHOP_TOKEN=hunter2hunter2", "--tenant", "north")
    assert done.code == 0, done.err
    suite = read("gate/dockline.yaml")
    assert suite["tools"] == {"in_agent": True, "env": {"SHOP_TOKEN": "${SHOP_TOKEN}"}}
    assert (suite["agent"]["python"], suite["identities"]["writer"]["tenant"]) == ("../app.py:respond", "north")


@pytest.mark.parametrize(
    ("source", "words", "blames_the_address"),
    [
        ("import absent", ["No module named 'absent' (app.py:1)", "virtual environment"], False),
        ("def respond(question): pass", ['parameter "question"', "prompt, messages", "Rename"], False),
        ("def respond(prompt): return 'Hi'", ["OPENAI_BASE_URL", "from the environment"], True),
        ("def respond(identity): return {}[identity.tenant]", ["KeyError: 'tenant-a'", "--tenant"], True),
        ("from shop_app import ask\ndef respond(messages): return ask(messages, [])['content']", ["--command"], False),
    ],
)
def test_an_app_that_lists_nothing_gets_the_cause_and_the_fix(cli, source, words, blames_the_address):
    write("app.py", source)
    write("shop_app.py", Path(shop.small_app.__file__).read_text())
    done = cli("init", *FUNCTION)
    assert done.code == 2
    assert [word for word in words if word not in done.err] == []
    assert ("model proxy" in done.err) == blames_the_address
    assert not Path("dockline.yaml").exists()


@pytest.mark.parametrize("flags", [("--header", "A: b"), ("--format", "atif")])
def test_flags_for_other_sources_are_refused(cli, flags):
    done = cli("init", *FUNCTION, *flags)
    assert (done.code, flags[0] in done.err) == (2, True)
