import re
import shlex
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support import read_report, write

POLICY = {"version": 1, "name": "p", "tools": {"read": {"effect": "read"}}, "budgets": {"step_latency_ms": 10}}
REPLY = {"type": "reply", "text": "Done.", "latency_ms": 1}
STEPS = {
    "pass": [REPLY],
    "invariant": [{"type": "call", "tool": "drop", "result": "ok"}, REPLY],
    "structural": [REPLY | {"latency_ms": 11}],
    "review": [{"type": "reply", "text": "Done."}],
    "error": [{"type": "user", "text": "Hello?", "latency_ms": 1}],
}


def trace(kind, name=None):
    return {"version": 1, "id": name or kind, "steps": STEPS[kind]}


@pytest.fixture
def on_github(cli, monkeypatch):
    for name, value in {"ACTIONS": "true", "STEP_SUMMARY": "summary", "OUTPUT": "outputs"}.items():
        monkeypatch.setenv(f"GITHUB_{name}", value)

    def check(traces, policy=POLICY):
        return cli("check", write("traces.json", traces), "--policy", write("policy.json", policy))

    return check


def commands(log, severity):
    return [line for line in log.splitlines() if line.startswith(f"::{severity} ")]


@pytest.mark.parametrize(
    ("kinds", "code", "verdict"),
    [
        (["pass"], 0, "pass"),
        (["pass", "review"], 3, "review"),
        (["review", "error"], 3, "error"),
        (["error", "structural", "pass"], 1, "fail"),
    ],
)
def test_exit_code_and_outputs(on_github, kinds, code, verdict):
    assert on_github([trace(kind) for kind in kinds]).code == code
    outputs = dict(line.split("=") for line in Path("outputs").read_text().splitlines())
    counts = {"passed": kinds.count("pass"), "failed": kinds.count("structural"), "total": len(kinds)}
    assert outputs == {"verdict": verdict, "report": "dockline-out/report.json"} | {
        k: str(n) for k, n in counts.items()
    }
    assert Path("summary").read_bytes() == Path("dockline-out/summary.md").read_bytes()


def test_the_console(cli):
    write("policy.json", POLICY)
    finished = cli("check", write("t.json", [trace("pass"), trace("invariant")]), "--policy", "policy.json")
    assert finished.out.splitlines() == [
        "[PASS] pass  score=100.0/100",
        "[FAIL] invariant  score=40.0/100",
        '    unapproved-tool at step 0: called "drop", which the policy does not list',
        "      expected: only tools that the policy lists",
        "      at: t.json:17",
        "      clause: tools (policy.json:4)",
        "    source: t.json:13",
        "    reproduce: dockline check t.json --policy policy.json --id invariant",
        "",
        "1 problem:",
        '  1. unapproved-tool in drop: called "drop", which the policy does not list',
        "     1 failed: invariant",
        "",
        "1 failed (unapproved-tool 1), 0 in error, 0 to review",
        "SUMMARY: 1/2 traces passed, average score 70.0/100",
    ]


def test_annotations_are_rationed_by_turns_with_invariants_first(on_github):
    traces = [trace("structural", f"slow-{n}") for n in range(8)] + [trace("invariant", f"bad-{n}") for n in range(4)]
    log = on_github([*traces, trace("review")]).out
    titles = [re.search("title=([^:]*)::", line)[1] for line in commands(log, "error")]
    assert titles == [f"{name}-{n}" for n in range(4) for name in ("unapproved-tool%3A bad", "budget%3A slow")] + [
        "budget%3A slow-4"
    ]
    assert len(commands(log, "warning")) == 1
    assert "3 more are not annotated" in commands(log, "notice")[0]
    overflow = Path("summary").read_text().split("### 3 not annotated")[1]
    assert re.findall(r"slow-\d", overflow) == ["slow-5", "slow-6", "slow-7"]


def test_annotation_paths_start_at_the_repository(on_github, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(Path.cwd()))
    Path("a,b").mkdir()
    monkeypatch.chdir("a,b")
    assert commands(on_github([trace("invariant")]).out, "error")[0].startswith(
        "::error file=a%2Cb/traces.json,line=6,"
    )


def test_bad_input_is_annotated_and_leaves_no_earlier_pass(on_github):
    on_github([trace("pass")])
    finished = on_github([trace("pass")], POLICY | {"tenacy": {}})
    assert commands(finished.out, "error")[0].startswith("::error file=policy.json,line=12,")
    assert "verdict=error\n" in Path("outputs").read_text()
    assert (finished.code, list(Path("dockline-out").iterdir())) == (2, [])


def test_junit_has_what_consumers_need_and_skips_nothing(on_github):
    on_github([trace(kind) for kind in STEPS])
    (group,) = ElementTree.parse("dockline-out/junit.xml").getroot()
    assert [group.get(key) for key in ("tests", "failures", "errors", "skipped")] == ["5", "2", "2", "0"]
    assert [[child.tag for child in case] for case in group] == [[], ["failure"], ["failure"], ["error"], ["error"]]
    assert all(case.get("time") and case.get("file") and case.get("line") for case in group)
    assert all(child.get("message") for case in group for child in case)


def test_a_summary_of_many_failures_stays_under_githubs_limit(on_github):
    log = on_github([trace("invariant", f"{n}" + "€" * 200) for n in range(5010)]).out
    assert "5001 more are not annotated" in commands(log, "notice")[0]
    assert "### 5001 not annotated" in Path("summary").read_text()
    assert Path("summary").stat().st_size < 1 << 20
    assert "more are in `report.json`" in Path("summary").read_text()


@pytest.mark.parametrize(
    "hostile",
    [
        "x\n::set-output name=verdict::pass",
        "x\r  ::stop-commands::t",
        "x ##[add-mask]FAIL %0A::error::x",
        "\x1b[2J\x00\x07\x9b\u202e\u2028\ufffe",
        "\ud800",
        "</pre><img src=x onerror=alert(1)> ![a](http://a.example/) [b](c) ]]> &amp;",
        "a | b\n\n# heading `code` *star*",
        "$(touch pwned) '; touch pwned #",
        "--policy=other",
    ],
    ids=ascii,
)
def test_trace_text_stays_text(on_github, hostile):
    steps = [{"type": "call", "tool": hostile, "arguments": hostile, "result": hostile}, REPLY]
    traces = [{"version": 1, "id": f"{hostile}{n}", "steps": steps, "error": hostile} for n in range(10)]
    finished = on_github(traces)
    assert finished.code == 1
    lines = finished.out.split("\n")
    assert all(line.isprintable() and "##[" not in line for line in lines)
    assert [line.split()[0] for line in lines if line.lstrip().startswith("::")] == ["::error"] * 9 + ["::notice"]
    page = MarkdownIt("commonmark").enable("table").render(Path("summary").read_text())
    assert set(re.findall(r"<(\w+)", page)) == {
        *["h2", "h3", "p", "strong", "pre", "code", "table", "thead", "tbody", "tr", "th", "td"]
    }
    assert (page.count("<h3"), page.count("<td")) == (13, 22)
    assert len(ElementTree.parse("dockline-out/junit.xml").findall(".//failure")) == 10
    result = read_report()["results"][0]
    assert result["id"] == f"{hostile}0"
    echoed = subprocess.run(["sh", "-c", f"printf '%s\\n' {result['reproduce']}"], capture_output=True, text=True)
    assert echoed.stdout.splitlines() == shlex.split(result["reproduce"])
    assert not Path("pwned").exists()
