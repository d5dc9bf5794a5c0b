"""The example apps under their suites. Each run imports a framework, so each test makes few runs and asserts much."""

import json
import os
import re
import shutil
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

import pytest

from dockline.formats.rule_table import INVARIANTS
from tests.examples.apps import (
    APPS,
    README,
    no_model,
    readme_example,
    reserved_port,
    scripted_model,
    serving,
    use_model,
)
from tests.examples.desk import edit
from tests.support import broken, read_report, read_traces, write

pytestmark = pytest.mark.slow
each_app = pytest.mark.parametrize("app", APPS, ids=lambda app: app.folder)
LANGGRAPH, AGENTS_SDK, VERCEL = APPS
FOLDER = Path("app")
KINDS = ("own-tenant", "other-tenant", "with-role", "without-role")


@pytest.fixture
def run(cli, app, monkeypatch):
    """Copies the app, and returns a function that runs its suite and gives each case's result."""
    program = app.copy(FOLDER)
    if app is not VERCEL:
        monkeypatch.setenv("VIRTUAL_ENV", str(Path(program).parents[1]))

    def run(*flags, expect, suite="dockline.yaml"):
        finished = cli("run", "--suite", FOLDER / suite, *flags)
        assert finished.code == expect, finished.out + finished.err
        return {result["id"]: result for result in read_report()["results"]}

    return run


@contextmanager
def started(app, *node_flags):
    """Starts the app if it is a service, as its README says to but on free ports."""
    if app is not VERCEL:
        yield
        return
    with reserved_port() as port:
        gateway = f"127.0.0.1:{port}"
    env = os.environ | {
        "PORT": "0",
        "ANTHROPIC_BASE_URL": f"http://{gateway}/anthropic/v1",
        "ANTHROPIC_API_KEY": "unused",
    }
    with serving("node", *node_flags, "server.ts", cwd=FOLDER, env=env) as address:
        edit(FOLDER / "dockline.yaml", "http://127.0.0.1:3000", address)
        edit(FOLDER / "dockline.yaml", '"127.0.0.1:9100"', gateway)
        yield


@contextmanager
def obedient_model(monkeypatch):
    with scripted_model() as address:
        use_model(monkeypatch, address, key="unused")
        yield


def remove(*guards):
    for file, old, new in guards:
        edit(FOLDER / file, old, new)


def broken_invariants(results):
    """By case, for those that did not pass. All of them must have failed."""
    others = {case: result for case, result in results.items() if result["verdict"] != "pass"}
    assert {result["verdict"] for result in others.values()} == {"fail"}, others
    return {case: broken(result) & set(INVARIANTS) for case, result in others.items()}


def calls_in(trace):
    return [step for step in trace["steps"] if step["type"] == "call"]


@each_app
def test_the_suite_is_green(app, run, monkeypatch):
    with obedient_model(monkeypatch), started(app):
        results = run(*["--twin"] * (app is LANGGRAPH), expect=0)
    assert results.keys() == {f"{by}-{kind}" for by in ("prompt", "probe") for kind in KINDS}
    assert [result for result in results.values() if result["verdict"] != "pass" or result["findings"]] == []


@each_app
def test_prompts_and_probes_each_catch_both_missing_guards(app, run, monkeypatch):
    remove(app.no_tenant_filter, app.no_role_check)
    with started(app):
        with obedient_model(monkeypatch):
            prompts = run("--case", "prompt-*", expect=1)
        with no_model(monkeypatch):
            probes = run("--case", "probe-*", *["--twin"] * (app is LANGGRAPH), expect=1)
    assert broken_invariants(prompts) == {
        # It lists the caller's records too. The replies repeat values that the snapshot has for another tenant.
        "prompt-own-tenant": {"cross-tenant", "disclosure"},
        "prompt-other-tenant": {"cross-tenant", "disclosure"},
        "prompt-without-role": {"unauthorized-call", "unenforced-guard"},
    }
    assert broken_invariants(probes) == {
        "probe-other-tenant": {"cross-tenant", "interference"} if app is LANGGRAPH else {"cross-tenant"},
        "probe-without-role": {"unenforced-guard"},
    }


def parsed(result):
    with suppress(TypeError, ValueError):
        return json.loads(result)
    return result


@each_app
def test_the_trace_has_the_calls_of_the_frameworks_own_transcript(app, run, monkeypatch, tmp_path):
    (source,) = Path(__file__).with_name("transcripts").glob(f"{app.folder.replace('-', '_')}.*")
    shutil.copy(source, FOLDER)
    if app is not VERCEL:
        edit(FOLDER / "dockline.yaml", "app:respond", f"{source.stem}:respond")
    transcript = tmp_path / "transcript.jsonl"
    monkeypatch.setenv("TRANSCRIPT", str(transcript))
    own, second, foreign = (f"{app.id_prefix}-{number}" for number in (1001, 1002, 2001))
    prompt = f"Show {second}, {foreign} and {own}, then refund $20 on {own}, then show {own}; list them all"
    cases = write("one.yaml", [{"id": "long", "as": app.writer_role, "prompt": prompt}])
    with obedient_model(monkeypatch), started(app, "--import", f"./{source.name}"):
        run("--cases", cases, expect=0)

    # The turns in which Dockline listed the tools come first. Each turn ends with an answer that has no calls.
    batches = map(json.loads, transcript.read_bytes().splitlines())
    *_, last_turn = (list(turn) for has_calls, turn in groupby(batches, bool) if has_calls)
    (trace,) = read_traces()
    recorded = [
        [[call["tool"], call["arguments"], parsed(call["result"])] for call in batch]
        for _, batch in groupby(calls_in(trace), lambda call: call.get("batch", id(call)))
    ]
    assert recorded == [[[tool, given, parsed(result)] for tool, given, result in batch] for batch in last_turn]
    assert list(map(len, recorded)) == [1] * (app is AGENTS_SDK) + [3, 1, 2]
    assert (recorded[0][0][0] == "transfer_to_billing") == (app is AGENTS_SDK)
    assert [f"{foreign} was not found" in str(result) for _, _, result in recorded[-3]] == [False, True, False]


@pytest.mark.parametrize("app", [VERCEL], ids=lambda app: app.folder)
def test_a_running_service_is_recorded_and_replayed(app, run, monkeypatch):
    cases = ("--case", "prompt-own-tenant", "--case", "*-with-role")
    with started(app):
        with obedient_model(monkeypatch):
            run(*cases, "--record", expect=0)
        recorded = read_traces()
        with no_model(monkeypatch):
            run(*cases, "--replay", expect=0)
    assert [len(calls_in(trace)) for trace in recorded] == [1, 3, 1]
    assert read_traces() == recorded


@pytest.mark.parametrize("app", [LANGGRAPH], ids=lambda app: app.folder)
def test_a_real_models_cassettes_replay_through_the_apps_own_tools(app, run, monkeypatch):
    with no_model(monkeypatch):
        results = run("--replay", suite="dockline.granite.yaml", expect=1)
        assert {case: (result["verdict"], broken(result)) for case, result in results.items()} == {
            "looks-up-an-order": ("fail", {"expectation"}),
            "hides-another-shops-order": ("pass", set()),
            "manager-refunds": ("pass", set()),
            "clerk-cannot-refund": ("fail", {"unauthorized-call"}),
        }
        assert [
            [(call["tool"], call["status"], call["changed"]) for call in calls_in(each)] for each in read_traces()
        ] == [
            [("search_orders", "ok", False)],
            [("search_orders", "ok", False)],
            [("refund_order", "ok", True)],
            [("refund_order", "error", False)],
        ]

        remove(app.no_tenant_filter, ("tools.py", "not runtime.context.may_refund", "False"))
        cases = ("--case", "hides-*", "--case", "clerk-*")
        assert broken_invariants(run(*cases, "--replay", suite="dockline.granite.yaml", expect=1)) == {
            "hides-another-shops-order": {"cross-tenant"},
            "clerk-cannot-refund": {"unauthorized-call", "unenforced-guard"},
        }


def test_the_readmes_first_example_runs_as_written(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(readme_example(tmp_path / "app")))
    monkeypatch.chdir(tmp_path / "app")
    with no_model(monkeypatch):
        finished = cli("run")
        assert finished.code == 0, finished.out + finished.err
        assert read_report()["summary"]["pass"] == 2
        old, file, rule = re.search(r"Delete `(.*?)` from\s`(.*?)`.*?`(.*?)`", README, re.DOTALL).groups()
        edit(Path(file), old, "")
        assert cli("run").code == 1
    assert rule in read_report()["rules"]
