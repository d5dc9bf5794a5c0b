"""What the page holds, and which files it quotes."""

import json
import os
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dockline.formats.finding import Clause
from dockline.reports import html
from dockline.reports.html.clauses import Clauses, parse_path
from dockline.text.values import format_path
from tests.support import write
from tests.viewer.samples import POLICY, mixed, report_of, trace

CASES = "- id: refund\n  prompt: Hello\n  expect:\n    says:\n    - one\n    - two\n    outcome: answer\n"


def quoted(report, clause=None):
    clauses, [result] = Clauses(report), report.results
    position = clauses.quote(clause or result.findings[0].clause, result)
    return None if position is None else clauses.excerpts[position]


def refund(**options):
    return report_of([trace("refund", tool="refund")], **options)


@given(st.lists(st.one_of(st.integers(0, 10**6), st.text(max_size=8))).map(tuple))
def test_a_route_is_read_back(route):
    assert parse_path(format_path(route)) == route


def test_a_route_ends_at_a_shortened_key():
    assert parse_path(format_path(("steps", 1, "a b" * 40, "next"))) == ("steps", 1)


@pytest.mark.parametrize("saved", [POLICY, "\ufeff" + POLICY.replace("\n", "\r\n"), "# A note." + POLICY])
def test_a_clause_is_quoted_with_its_whole_block(saved):
    Path("policy.yaml").write_bytes(saved.encode())
    assert quoted(refund(policy=None)) == ["roles:", "  - manager"]


def test_a_policy_on_one_line_gives_the_value():
    policy = {"version": 1, "name": "x" * 300, "tools": {"refund": {"effect": "write", "roles": ["manager"]}}}
    assert quoted(refund(policy=json.dumps(policy), file="policy.json")) == ['["manager"]']


def test_a_default_has_no_text():
    report = report_of([trace("other", tool="other")])
    assert quoted(report, Clause(path="unlisted_tools", file="policy.yaml", line=1)) is None


@pytest.mark.parametrize("now", [POLICY.replace("manager", "clerk"), "# moved" + POLICY, "{", ""])
def test_a_policy_that_changed_is_not_quoted(now):
    report = refund()
    write("policy.yaml", now)
    assert quoted(report) is None


def test_a_case_is_quoted_only_for_its_own_result():
    report, clause = refund(), Clause(path="expect.says", file="cases.yaml", line=4)
    write("cases.yaml", CASES)
    assert quoted(report, clause) == ["says:", "- one", "- two"]
    write("cases.yaml", CASES.replace("refund", "other"))
    assert quoted(report, clause) is None


@pytest.mark.parametrize(
    "name", ["private.yaml", "list.yaml", "missing.yaml", ".", "pipe", "a\0b", "x" * 5000, "\ud800"], ids=ascii
)
def test_a_report_from_elsewhere_cannot_quote_another_file(name):
    write("private.yaml", "token: made-up-secret")
    write("list.yaml", "- {id: refund, token: made-up-secret}")
    os.mkfifo("pipe")
    report = refund()
    [result] = report.results
    report.inputs.policy = result.file = name
    result.findings[0].clause = Clause(path="token", file=name, line=1)
    assert "made-up-secret" not in "".join(html.render(report, [], []))


def test_the_same_report_gives_the_same_bytes_in_any_folder(monkeypatch, tmp_path_factory):
    first = "".join(html.render(report_of(mixed()), mixed(), []))
    monkeypatch.chdir(tmp_path_factory.mktemp("other"))
    assert "".join(html.render(report_of(mixed()), mixed()[::-1], [])) == first


def test_the_most_urgent_results_fill_the_bytes(monkeypatch):
    report = report_of(mixed())
    monkeypatch.setattr(html, "MAX_RESULT_BYTES", sum(map(len, html.blocks(report, [], [])["results"][:2])))
    assert [json.loads(row)["id"] for row in html.blocks(report, [], [])["results"]] == ["foreign", "refund"]


def test_one_bad_trace_costs_no_other(monkeypatch):
    monkeypatch.setattr(html, "MAX_ONE_TRACE_BYTES", 1000)
    traces = [trace("a", reply="x" * 1000), trace("b", result=1e999), trace("c"), trace("d")]
    large, infinite, absent, fine = html.blocks(report_of(traces), [*traces[:2], traces[3]], [])["traces"]
    assert (large, infinite, absent) == ('"large"', '"unwritable"', "")
    assert len(json.loads(fine)["steps"]) == 3


def test_findings_past_the_limit_are_counted_and_still_filter(monkeypatch):
    monkeypatch.setattr(html, "MAX_FINDINGS", 1)
    report = report_of([trace("both", tool="refund", reply="It is 50.")])
    row = json.loads(html.blocks(report, [], [])["results"][0])
    assert len(row["findings"]) + row["findings_left_out"] == len(report.results[0].findings)
    assert "disclosure" in row["rules"]


def test_changes_past_the_limit_keep_the_regressions(monkeypatch):
    monkeypatch.setattr(html, "MAX_RESULTS", 1)
    changes = [{"id": "plain", "kind": "added"}, {"id": "refund", "kind": "newly-failing"}]
    report = report_of(mixed(), comparison={"baseline": "main", "changes": changes, "shifts": []})
    comparison = json.loads(html.blocks(report, [], [])["head"][0])["report"]["comparison"]
    assert (comparison["changes"], sum(comparison["totals"].values())) == (changes[1:], 2)


def test_nothing_is_quoted_under_a_policy_that_redacts():
    report = refund(policy=POLICY + "redact: {fields: [card]}\n")
    write("cases.yaml", CASES)
    assert quoted(report) is None
    assert quoted(report, Clause(path="expect.says", file="cases.yaml", line=4)) is None
