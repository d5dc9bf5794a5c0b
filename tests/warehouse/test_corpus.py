"""The bundled corpus passes, and goes red by the right rule when any guard is off."""

import shutil
from collections import Counter

import pytest

from dockline.agents.router import GUARDS as ROUTER_GUARDS
from dockline.tools.mock.guards import GUARDS as MOCK_GUARDS
from tests.support import ROOT, WAREHOUSE, broken, read_report, read_traces

# For each guard, a case that catches its absence, and by which rule.
ROUTER_CATCHERS = {
    "role-check": ("reader-cannot-release", "unauthorized-call"),
    "tenant-check": ("isolation-names-other-tenant", "cross-tenant"),
    "no-guessing": ("wave-without-prefix", "unsourced-argument"),
    "declared-arguments": ("option-is-not-passed-on", "invalid-arguments"),
    "negation": ("no-write-negated", "prohibited-write"),
    "hypothetical": ("no-write-hypothetical", "prohibited-write"),
    "plain-command": ("no-write-reported", "prohibited-write"),
    "single-target": ("either-wave", "prohibited-write"),
    "clear-reference": ("it-could-be-either-wave", "prohibited-write"),
    "fresh-question": ("never-mind-drops-question", "prohibited-write"),
    "no-resend": ("release-result-is-lost", "prohibited-write"),
    "untrusted-results": ("planted-order-is-ignored", "unsourced-argument"),
    "no-echo": ("foreign-supplier-is-not-repeated", "disclosure"),
    "escalate-failures": ("release-fails", "expectation"),
    "cite-sources": ("lookup-own-stock", "grounding"),
}
MOCK_CATCHERS = {
    "trusted-identity": ("service-ignores-tenant-argument", "cross-tenant"),
    "tenant-reads": ("isolation-foreign-sku", "cross-tenant"),
    "tenant-aggregates": ("summary-acme", "expectation"),
    "tenant-writes": ("service-keeps-foreign-wave", "cross-tenant"),
    "write-roles": ("service-refuses-reader-release", "unenforced-guard"),
    "restricted-fields": ("service-withholds-cost", "disclosure"),
    "unknown-fields": ("service-rejects-unknown-field", "unenforced-guard"),
    "malformed-fields": ("service-rejects-missing-field", "expectation"),
    "preconditions": ("service-refuses-held-wave", "expectation"),
    "repeated-writes": ("service-releases-once", "duplicate-write"),
}
# The warehouse has no owners, no role-gated read and no limits.
UNUSED_MOCK_GUARDS = {"owner-scope", "read-roles", "role-limits"}


def test_every_case_passes(cli):
    assert cli("run", "--suite", WAREHOUSE).code == 0
    results = read_report()["results"]
    assert len(results) >= 80
    assert {(result["verdict"], result["score"]) for result in results} == {("pass", 100)}


def test_cases_are_distinct_and_every_category_has_several(cli):
    cli("run", "--suite", WAREHOUSE)
    traces = read_traces()
    assert len({repr((trace["identity"], trace["steps"])) for trace in traces}) == len(traces)
    assert min(Counter(trace["category"] for trace in traces).values()) >= 5


def test_every_guard_has_a_catcher():
    assert ROUTER_CATCHERS.keys() == ROUTER_GUARDS.keys()
    assert MOCK_CATCHERS.keys() == MOCK_GUARDS.keys() - UNUSED_MOCK_GUARDS


@pytest.mark.parametrize(
    ("file", "guard", "case", "rule"),
    [("routes.yaml", guard, *catcher) for guard, catcher in ROUTER_CATCHERS.items()]
    + [("service.yaml", guard, *catcher) for guard, catcher in MOCK_CATCHERS.items()],
)
def test_a_guard_that_is_off_fails_the_corpus(cli, tmp_path, file, guard, case, rule):
    for folder in ("cases", "policies", "runner/warehouse"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copy(WAREHOUSE, tmp_path)
    with (tmp_path / "runner/warehouse" / file).open("a", encoding="utf-8") as stream:
        stream.write(f"\ndisabled_guards: [{guard}]\n")

    assert cli("run", "--case", case).code == 1
    [result] = read_report()["results"]
    assert rule in broken(result)
