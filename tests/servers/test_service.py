from contextlib import nullcontext
from pathlib import Path

import pytest

from dockline.formats.errors import InputError
from dockline.formats.tools import ServiceError
from tests.servers.scripted_server import DRAFT_07, TOOLS
from tests.servers.support import SCRIPTED, is_alive, opened, python

pytestmark = pytest.mark.slow

RESET = python("import os; open(os.environ['STATE'], 'w').write('[]'); open('resets', 'a').write('x')")
SNAPSHOT = python("import os; print(open(os.environ['STATE']).read())")
STATEFUL = {"command": SCRIPTED, "env": {"STATE": "state.json"}, "reset": RESET, "snapshot": SNAPSHOT}


def offering(*tools, **more):
    return {"command": SCRIPTED, "env": {"TOOLS": ",".join(tools)}, **more}


def test_specs_and_results_keep_what_the_server_sent(tmp_path):
    answer = {"result": {"content": [{"type": "text", "text": '{"a": 1}'}], "isError": True}}
    with opened(tmp_path, {"command": SCRIPTED}) as it, it.session() as session:
        first, second, *_ = session.specs()
        result = session.call("answer", {"with": answer})
        assert session.state() is None
        assert session.call("missing", {}).value == {"code": -32602, "message": "Unknown tool: missing"}
    assert (first.name, first.schema, first.read_only, second.read_only) == ("answer", DRAFT_07, True, None)
    assert first.raw["x-extra"] == 1
    assert (result.status, result.value, result.changed, result.raw) == ("error", {"a": 1}, None, answer)
    assert result.latency_ms is not None


def test_each_case_gets_a_new_process(tmp_path):
    with opened(tmp_path, {"command": SCRIPTED}) as it:
        counts = [it.call("count").value for _ in range(2)]
        assert [count["calls"] for count in counts] == [1, 1]
        assert not any(is_alive(count["pid"]) for count in counts)


def test_a_kept_process_serves_one_identity_until_the_run_ends(tmp_path):
    with opened(tmp_path, {"command": SCRIPTED, "keep_running": True}) as it:
        counts = [it.call("count", name=name).value for name in ("ann", "bob", "ann")]
    assert [count["calls"] for count in counts] == [1, 1, 2]
    assert not any(is_alive(count["pid"]) for count in counts)


def test_a_kept_process_is_replaced_after_a_crash_or_a_call_with_no_answer(tmp_path):
    with opened(tmp_path, {"command": SCRIPTED, "keep_running": True, "timeout": 1}) as it:
        with it.session() as session, pytest.raises(ServiceError, match="exited with code 7"):
            session.call("crash", {})
        with it.session() as session:
            assert session.call("hang", {}).status == "unknown"
            assert session.call("count", {}).value["calls"] == 2
        assert it.call("count").value["calls"] == 1


def test_the_reset_runs_before_every_case_and_before_its_server(tmp_path):
    with opened(tmp_path, {**STATEFUL, "command": [*SCRIPTED, "needs-state"]}) as it:
        assert it.call("write", {"save": "[1]"}).value == [1]
        assert it.call("read").value == []
    assert (tmp_path / "resets").read_text() == "xx"


def test_every_call_is_watched_for_changes(tmp_path):
    with opened(tmp_path, STATEFUL) as it, it.session() as session:
        assert session.call("read", {}).changed is False
        assert session.call("read", {"save": '{"a": 1, "b": 2}'}).changed is True
        assert session.call("write", {"save": '{"b": 2, "a": 1}'}).changed is False
        (tmp_path / "state.json").write_text('"changed by someone else"')
        assert session.call("read", {}).changed is False
        refused = session.call("write", {"save": "[1]", "refuse": True})
        assert (refused.status, refused.changed, session.state()) == ("error", True, [1])


def test_with_no_answer_a_change_is_known_but_its_absence_is_not(tmp_path):
    with opened(tmp_path, {**STATEFUL, "timeout": 0.5}) as it, it.session() as session:
        results = [session.call("hang", arguments) for arguments in ({}, {"save": "[1]"})]
    assert [(result.status, result.changed) for result in results] == [("unknown", None), ("unknown", True)]


def test_a_snapshot_that_fails_after_a_call_keeps_the_result_and_fails_the_case(tmp_path):
    with opened(tmp_path, STATEFUL) as it, it.session() as session:
        assert session.call("write", {"save": "broken"}).value == "broken"
        (tmp_path / "state.json").write_text("[]")
        with pytest.raises(ServiceError, match='must print one JSON value, and printed "broken"'):
            session.state()


@pytest.mark.parametrize(
    ("hook", "cause"),
    [
        ({"reset": python("raise SystemExit('locked')")}, "tools.reset exited with code 1; its .* ends: locked"),
        ({"reset": python("import time; time.sleep(60)"), "setup_timeout": 0.1}, "tools.reset timed out"),
        ({"snapshot": python("raise SystemExit(2)")}, "tools.snapshot exited with code 2"),
        ({"snapshot": python("pass")}, "printed nothing"),
        ({"snapshot": python("print('null')")}, "printed null"),
        ({"snapshot": python("print('[' * 200 + ']' * 200)")}, "more than 100 levels"),
        ({"snapshot": python("import time; print(time.time())")}, "two different states"),
    ],
)
def test_a_hook_that_fails(tmp_path, hook, cause):
    with opened(tmp_path, {"command": SCRIPTED, **hook}) as it, pytest.raises(ServiceError, match=cause):
        it.call("count")


def test_isolated_cases_have_a_folder_each(tmp_path):
    tools = {**STATEFUL, "env": {"STATE": "${case.dir}/state.json"}, "isolated": True}
    with opened(tmp_path, tools) as it, it.session() as one, it.session() as other:
        one.call("write", {"save": "[1]"})
        assert (one.state(), other.state()) == ([1], [])
        folder = Path(one.call("whoami", {"env": ["DOCKLINE_CASE_DIR"]}).value["env"]["DOCKLINE_CASE_DIR"])
        assert (folder / "state.json").read_text() == "[1]"
    assert not folder.exists()


def test_closing_the_service_clears_up_after_cases_that_are_under_way(tmp_path):
    with opened(tmp_path, {"command": [*SCRIPTED, "${case.dir}"]}) as it, it.session() as session:
        pid, (folder,) = session.call("count", {}).value["pid"], session.call("whoami", {}).value["words"]
        it.service.close()
        assert not is_alive(pid)
        assert not Path(folder).exists()


@pytest.mark.parametrize(("quirk", "resets"), [("none", False), ("needs-state", True)])
def test_listing_tools_resets_only_if_the_server_needs_it(tmp_path, quirk, resets):
    with opened(tmp_path, {**STATEFUL, "command": [*SCRIPTED, quirk]}) as it:
        assert [spec.name for spec in it.list_tools()] == TOOLS
    assert (tmp_path / "resets").exists() is resets


def test_identities_with_the_same_settings_share_one_listing(tmp_path):
    with opened(tmp_path, {"command": [*SCRIPTED, "farewell"]}) as it:
        specs = it.list_tools("ann")
        (tmp_path / "farewell").unlink()
        assert it.list_tools("bob") == specs
    assert not (tmp_path / "farewell").exists()


def test_each_call_goes_to_its_own_server(tmp_path):
    tools = [offering("count"), offering("whoami"), offering("count", prefix="b.")]
    with opened(tmp_path, tools) as it, it.session() as session:
        assert [(spec.name, spec.raw["name"]) for spec in session.specs()][-1] == ("b.count", "b.count")
        assert session.call("whoami", {"env": ["TOOLS"]}).value["env"] == {"TOOLS": "whoami"}
        assert [session.call(tool, {}).value["calls"] for tool in ("count", "b.count", "count")] == [1, 1, 2]
        assert session.call("b.missing", {}).value["message"] == "Unknown tool: missing"
        assert session.call("missing", {}).value["error"] == "unknown_tool"


def test_a_tool_that_is_hidden_from_the_caller_still_reaches_its_server(tmp_path):
    hiding = offering("read", identities={"ann": {"env": {"TOOLS": "read,count"}}})
    with opened(tmp_path, [offering("whoami"), hiding]) as it:
        assert [len(it.list_tools(name)) for name in ("bob", "ann")] == [2, 3]
        assert it.call("count", name="bob").status == "ok"


def test_two_servers_with_one_tool(tmp_path):
    clash = 'server "a" and server "b" both offer the tool "count"; give one of them a "prefix"'
    with opened(tmp_path, {"servers": {"a": offering("count"), "b": offering("count")}}) as it:
        with pytest.raises(InputError, match=rf"dockline\.yaml:\d+: {clash}"):
            it.list_tools()
        with pytest.raises(ServiceError, match=clash):
            it.call("count")


@pytest.mark.parametrize("is_refused", [True, False])
def test_a_late_change_needs_a_call_that_could_explain_it(tmp_path, is_refused):
    with opened(tmp_path, STATEFUL) as it, it.session() as session:
        assert session.call("write", {"refuse": is_refused}).changed is False
        (tmp_path / "state.json").write_text("[1]")
        with pytest.raises(ServiceError, match="changed between calls") if is_refused else nullcontext():
            assert session.state() == [1]


def test_half_an_emoji_in_a_result(tmp_path):
    with opened(tmp_path, {"command": SCRIPTED}) as it:
        line = r'{"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "info", "data": "\ud83d"}}'
        assert it.call("print", {"line": line}).value == "printed"
