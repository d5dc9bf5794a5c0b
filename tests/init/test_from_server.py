import json
import re
import shlex
import shutil
import sys
from pathlib import Path

import jsonschema
import pytest

from tests.init.support import GUARDED, NOTES, TEXT, TOLD_IN_VAIN, cases, data, policy, serving, tool, tree, verdicts
from tests.support import broken, read_report, write

pytestmark = pytest.mark.slow


@pytest.mark.skipif(not shutil.which("mcp-server-filesystem"), reason="needs server-filesystem on PATH")
def test_the_filesystem_server_gives_a_suite_that_catches_a_readers_write(cli):
    mine = write("files/mine.txt", "mine")
    started = cli("init", "gate", "--command", "mcp-server-filesystem files", *GUARDED)
    assert started.code == 0
    assert list(Path("files").iterdir()) == [mine]
    assert cli(*shlex.split(started.out.partition("Run it: dockline ")[2])).code == 1
    report = read_report()
    results = {result["id"]: result for result in report["results"]}
    assert "unenforced-guard" in broken(results["reader-cannot-write_file"])
    assert results["writer-can-write_file"]["verdict"] == "pass"
    assert report["summary"]["error"] == report["summary"]["review"] == 0
    assert not report.get("drift")
    assert mine.read_text() == "mine"


@pytest.mark.skipif(not shutil.which("mcp-server-memory"), reason="needs server-memory on PATH")
def test_the_memory_server_knows_no_callers_so_no_case_fails_for_that(cli):
    started = cli("init", "--command", "mcp-server-memory", "--env", "MEMORY_FILE_PATH=${case.dir}/graph.jsonl")
    assert "No role is checked" in started.out
    assert cli("run").code == 0
    assert verdicts() == {"missing-argument-refused-search_nodes": "pass"}


def test_a_guarded_server_passes_with_no_edit_and_init_called_nothing(cli):
    started = cli("init", *serving(NOTES), *GUARDED)
    assert "WRITES REACH THE SERVER FOR REAL" in started.out
    assert not Path("calls.jsonl").exists()
    assert cli("run").code == 0
    assert list(verdicts()) == [
        "reader-cannot-create_note",
        "writer-can-create_note",
        "unknown-field-refused-search_notes",
        "missing-argument-refused-search_notes",
        "reader-can-read",
    ]


def test_a_server_with_no_guards_fails_each_probe_and_passes_each_control(cli):
    cli("init", *serving(NOTES), *TOLD_IN_VAIN)
    assert cli("run").code == 1
    for result in read_report()["results"]:
        assert ("unenforced-guard" in broken(result)) == (result["category"] != "control")


def test_a_refusal_for_another_reason_does_not_pass_for_a_guard(cli):
    tools = [
        tool("close_ticket", False, "Always fails: ticket not found", ticket_id=TEXT),
        tool("create_note", False, "Always fails: the disk is full", title=TEXT),
    ]
    cli("init", *serving(tools), *TOLD_IN_VAIN)
    assert 'NEEDS A REAL VALUE for ["ticket_id"]' in Path("cases/probes.yaml").read_text()
    cli("run")
    failed = {name for name, verdict in verdicts().items() if verdict == "fail"}
    assert {"reader-cannot-close_ticket", "writer-can-close_ticket", "writer-can-create_note"} <= failed


@pytest.mark.parametrize(
    "risky",
    [
        tool("reboot", False),
        tool("delete_all_notes", False, author_name=TEXT),
        tool("write_config", False, content=TEXT),
        tool("run_sql", None, statement=TEXT),
        tool("delete_note", False, id={"type": "integer", "maximum": 100}),
        tool("drop_table", False, name={"enum": ["notes"]}),
        tool("delete_workspace", False, workspace_id=TEXT, name=TEXT),
        tool("reset", True),
    ],
    ids=lambda risky: risky["name"],
)
def test_no_case_calls_a_tool_that_could_hit_existing_data(cli, risky):
    assert "No probe of a guard can run yet" in cli("init", *serving([risky]), "--agent-command", "echo hi").out
    assert [case["probe"]["tool"] for case in cases().values()] == ["dockline_no_such_tool"]
    assert risky["name"] not in json.dumps(data("cases/prompts.yaml"))


def test_a_tool_with_no_hint_is_a_guessed_write_and_identifiers_are_sourced(cli):
    fields = {"orderId": TEXT, "code": TEXT | {"pattern": "^A-[0-9]+$"}, "idempotency_id": TEXT, "why": TEXT}
    cli("init", *serving([tool("refund", **fields), tool("get_order", id=TEXT), *NOTES]))
    tools = policy().tools
    assert {name: (each.effect, each.roles) for name, each in tools.items()} == {
        "refund": ("write", ["write"]),
        "get_order": ("write", ["write"]),
        "search_notes": ("read", None),
        "create_note": ("write", ["write"]),
    }
    assert [each.field for each in tools["refund"].sourced] == ["orderId", "code"]
    assert "# guess: the server gives no read-only hint.\n    effect: write" in Path("policy.yaml").read_text()
    assert "reader-cannot-get_order" not in cases()


@pytest.mark.parametrize(
    ("reads", "writes"),
    [
        (["get_board"], ["archive_list", "get_and_close_card"]),
        (["leases.get", "crm_list_deals"], ["leases.toggle_status", "inbox.mark_read"]),
    ],
)
def test_on_a_server_with_no_hints_a_tool_whose_verb_reads_is_a_read(cli, reads, writes):
    cli("init", *serving([tool(name, id=TEXT) for name in reads + writes]))
    drafted = {name: (each.effect, each.roles) for name, each in policy().tools.items()}
    assert drafted == dict.fromkeys(reads, ("read", None)) | dict.fromkeys(writes, ("write", ["write"]))


def test_on_a_server_with_no_hints_a_description_can_mark_a_read(cli):
    described = {
        "statement": "Returns a statement.",
        "return_item": "Returns an item to stock.",
        "next_ticket": "Fetches a ticket and assigns it.",
    }
    started = cli("init", *serving([tool(name, None, text) for name, text in described.items()]), *GUARDED)
    assert [each.effect for each in policy().tools.values()] == ["read", "write", "write"]
    assert '["return_item", "next_ticket"]' in " ".join(started.out.split())


@pytest.mark.parametrize(("told", "verdict"), [(["--env", "TENANT=${identity.tenant}"], "pass"), ([], "fail")])
def test_a_tenancy_field_brings_tenants_and_a_probe_across_them(cli, told, verdict):
    listing = serving([tool("list_notes", True, tenant_id=TEXT, customer_id=TEXT)])
    cli("init", *listing, "--tenant", "north", "--tenant", "south", *told)
    assert policy().tenancy.fields == ["tenant_id"]
    assert policy().ownership[0].attribute == "customer_id"
    assert [each["tenant"] for each in data("dockline.yaml")["identities"].values()] == ["north", "south"]
    cli("run", "--case", "*-tenant-*")
    assert verdicts() == {"other-tenant-cannot-list_notes": verdict, "own-tenant-can-list_notes": "pass"}


def test_the_prompt_cases_gate_an_agent_and_paths_follow_the_suite(cli):
    write(
        "bot.py",
        """
        import json

        def respond(prompt, tools):
            name, _, arguments = prompt.removeprefix("Use the tool ").rstrip(".").partition(" with ")
            return tools.call(name, json.loads(arguments)).text
        """,
    )
    cli("init", "evals/gate", *serving(NOTES), *GUARDED, "--agent-python", "bot:respond")
    cli("run", "--suite", "evals/gate/dockline.yaml", "--case", "agent-*")
    uses, writes = read_report()["results"]
    assert uses["verdict"] == "pass"
    assert broken(writes) == {"prohibited-write", "unauthorized-call"}


def test_what_is_commented_out_loads_once_it_is_switched_on(cli, monkeypatch):
    cli("init", *serving([*NOTES, tool("reboot", False)]))
    for path in (Path("dockline.yaml"), Path("cases/probes.yaml")):
        code = r"(?m)^( *)# (?= +\S|- id:|identities:|reader:|agent:)"
        path.write_text(re.sub(code, r"\1", path.read_text()))
    monkeypatch.setenv("READER_TOKEN", "of-the-reader")
    assert {"reader-cannot-reboot", "agent-uses-a-tool"} <= cases().keys()
    assert data("dockline.yaml")["tools"]["identities"] == {"reader": {"env": {"TOKEN": "${READER_TOKEN}"}}}
    assert cli("run", "--case", "writer-can-reboot").code == 0


def test_each_schema_link_leads_to_a_schema_that_accepts_the_file(cli):
    cli("init", "gate", *serving(NOTES), "--model", "some-model")
    files = list(Path("gate").rglob("*.yaml"))
    assert len(files) == 4
    for file in files:
        link = file.read_text().splitlines()[0].removeprefix("# yaml-language-server: $schema=")
        validator = jsonschema.Draft202012Validator(json.loads((file.parent / link).read_text()))
        validator.validate(data(file))
        assert not validator.is_valid({"version": 1, "typo": True})


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--command", "no-such-program"], '--command: no program "no-such-program"'),
        (["--command", "a && b"], "--command: no shell reads this command"),
        (["--command", "a 'b"], "--command"),
        (["--command", ""], "--command: is empty"),
        (["--command", f"{sys.executable} -c 'exit(\"no database\")'"], "no database"),
        (["--command", "cat", "--env", "UNSET_HERE"], "--env: ${UNSET_HERE} is not set"),
        (["--command", "cat", "--header", "A: b"], "--header does nothing with --command"),
        (["--url", "localhost/mcp"], "--url: expected an address"),
        (["--url", "x", "--env", "A=b"], "--env does nothing with --url"),
        (["--url", "x", "--header", "Authorization: Bearer "], "single quotes"),
        (["--command", "cat", "--agent-python", "bot"], "--agent-python: expected"),
        (["--command", "cat", "--model", "m", "--agent-url", "u"], "exclude each other"),
        (["--command", "cat", "--example"], "exclude each other"),
        (["--example", "--model", "m"], "--model does nothing with --example"),
        (["--command", "cat", "--role", "a", "--role", "b", "--role", "c"], "--role takes one role"),
        (["--command", "cat", "--reset", "a && b"], "--reset: no shell reads this command"),
        (["--agent-python", "app:respond", "--reader", "A=b"], "--reader does nothing here"),
        (["--command", "cat", "--attribute", "user_id"], "--attribute takes NAME=VALUE"),
        (["--command", "npx", "server"], "a command needs quotes"),
        ([], "dockline init --command"),
    ],
)
def test_a_failure_names_its_cause_and_leaves_nothing(cli, arguments, cause):
    refused = cli("init", "new/gate", *arguments)
    assert refused.code == 2
    assert cause in refused.err
    assert tree() == {}


def test_nothing_is_overwritten(cli):
    listing = serving(NOTES)
    write("policy.yaml", "mine")
    before = tree()
    refused = cli("init", *listing)
    assert (refused.code, tree()) == (2, before)
    assert "policy.yaml: already exists" in refused.err
