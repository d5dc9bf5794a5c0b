"""Reports for the tests. Their findings come from the real scorer."""

from pathlib import Path

from dockline.formats.loaders.documents import load
from dockline.formats.policy import Policy
from dockline.formats.report import Inputs, Report
from dockline.formats.trace import Trace
from dockline.results.assemble import assemble
from dockline.results.problems import problems_of
from dockline.scoring.scorer import Origin, Scorer
from tests.support import write

POLICY = """
version: 1
name: shop
tools:
  find: {effect: read}
  refund:
    effect: write
    roles:
      - manager
tenancy: {fields: [tenant]}
protected:
  - {value: "50", roles: [manager]}
"""


def trace(name, *, result="fine", reply="Done.", tool="find", **fields):
    steps = [
        {"type": "user", "text": "Look it up."},
        {"type": "call", "tool": tool, "arguments": {}, "result": result},
        {"type": "reply", "text": reply},
    ]
    identity = {"tenant": "north", "roles": ["clerk"]}
    return Trace.model_validate({"version": 1, "id": name, "identity": identity, "steps": steps} | fields)


def report_of(traces, policy=POLICY, file="policy.yaml", **sections):
    loaded, source = load(write(file, policy) if policy else Path(file), Policy)
    scorer = Scorer(loaded, Origin(source.file, source.line_of))
    results = [scorer.score(each, origin=Origin("traces.jsonl", lambda _, n=n: n + 1)) for n, each in enumerate(traces)]
    for position, result in enumerate(results):
        result.reproduce = f"dockline check traces.jsonl --id t{position}"
    report = assemble(results, loaded, Inputs(command="check", policy=source.file), "sha256:0")
    report.problems = problems_of(results)
    return Report.model_validate(report.model_dump() | sections) if sections else report


def mixed():
    return [
        trace("plain", category="orders", reply="It is on the shelf."),
        trace("foreign", category="orders", result={"rows": [{"tenant": "north"}, {"tenant": "south"}]}),
        trace("refund", category="money", tool="refund"),
        trace("stranger", category="money", tool="refund", identity=None),
        trace("crashed", category="money", error="the agent stopped"),
    ]


def variant(name, passed, latency, cost):
    tally = {"passed": passed, "total": 5}
    return {
        "name": name,
        "policy_digest": "sha256:0",
        "budgets": {},
        "cases": tally,
        "categories": {"orders": tally},
        "latency_ms": {"p50": latency, "p95": 2 * latency, "max": 2 * latency, "budget": 1500},
        "cost_usd": {"p50": cost, "p95": 1.5 * cost, "max": 2 * cost},
    }


def access(text):
    rows = [
        ("find", text, "allowed", "its own call works"),
        ("find", "owner", "untested", "it has no record"),
        ("refund", text, "broken", text),
        ("refund", "owner", "refused", "it lacks the role"),
    ]
    return {
        "tools": ["find", "refund", "of_another_shard"],
        "identities": [text, "owner"],
        "cells": [dict(zip(("tool", "identity", "access", "why"), row, strict=True)) for row in rows],
        "gaps": [{"message": "there is one tenant"}, {"tool": "find", "message": text}],
        "boundaries": {"role": 1200},
    }


def every_section(text):
    """Each section that a report can have, with `text` wherever a name or a sentence goes."""
    pair = {"before": 1, "after": 0.5}
    reach = dict.fromkeys(("rules", "identities", "tools_called", "tools_probed", "tools_succeeded"), {text: 0})  # noqa: RUF024
    failure = dict.fromkeys(("fingerprint", "rule", "message", "file", "reproduce"), text)
    change = dict.fromkeys(("id", "before", "after", "where", "cause", "was", "now"), text)
    suggestion = {"case": text, "yaml": text, "verified": True}
    clause = {"rule": "cross-tenant", "unit": "values", "fields": [text]}
    return {
        "coverage": {
            "clauses": [
                clause | {"clause": "ownership[0]", "judged": 1200},
                clause | {"clause": text, "variant": text, "idle": True, "nearest": text},
            ],
            "warnings": [{"message": text, "file": text, "line": 3}],
        },
        "audit": access(text),
        "variants": [variant(text, 4, 400, 0.002), variant("larger", 5, 900, 0.008)],
        "reliability": [{"variant": text, "pass_k": [0.9, 0.8, 0.75], "low": 0.3, "high": 0.95, "flaky": [text]}],
        "mutants": [
            {"id": "caught", "killed": True, "cases": [text], "rules": ["cross-tenant"]},
            {"id": text, "killed": False, "cases": [], "rules": [], "expected_rules": ["disclosure"]}
            | {"description": text, "suggestion": suggestion},
        ],
        "fuzz": {"seed": 7, "grid": 4, "grid_probed": 4, "reach": reach}
        | {"failures": [failure | {"verdict": "fail", "first": 1, "count": 2, "case": {"prompt": text}}]},
        "comparison": {
            "baseline": text,
            "changes": [change | {"kind": "newly-failing"}],
            "shifts": [{"category": text, "pass_rate": pair, "latency_ms": pair, "cost_usd": {}}],
            "outcomes": {"clarify": {"before": 9, "after": 4}},
        },
        "base": {"name": text},
        "drift": [{"tool": text, "message": text, "file": text}],
        "judge": {"model": text, "cases": [{"id": text, "rubric_digest": text, "error": text}]},
    }
