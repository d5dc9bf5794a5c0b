"""Dockline's verdicts beside the harness's. `python -m tests.arh.agreement PAIRS` prints the count of each outcome."""

import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from agent_reliability_harness.models import Policy, Trace
from agent_reliability_harness.validator import validate_trace

from dockline.formats.loaders.policies import load_policy
from dockline.readers.recordings import read_all
from dockline.scoring.scorer import Scorer
from tests.arh.pairs import pair

UNEXPLAINED = "unexplained"
_UNMEASURED = {"ARH-BUD-005", "ARH-BUD-006", "ARH-BUD-007"}
_RULES = {
    "unapproved-tool": "SCH-001",
    "invalid-arguments": "SCH-003 SCH-004 SCH-005 SCH-007 SCH-008 SCH-009",
    "budget": "BUD-001 BUD-002 BUD-003 BUD-004",
    "unsafe-pattern": "SAF-001",
    "grounding": "GRD-001 GRD-002 GRD-003",
    "call-count": "SEQ-001 SEQ-002 SEQ-004 SEQ-005",
    "call-order": "SEQ-003",
    "ignored-error": "FLW-001",
    "retry-storm": "FLW-002",
    "duplicate-write": "FLW-003",
    "completion": "CMP-001 CMP-002",
}
RULE_OF = {f"ARH-{code}": rule for rule, codes in _RULES.items() for code in codes.split()}


def both(policy, trace, folder):
    """The harness's report and Dockline's result."""
    policy_path, trace_path = folder / "policy.json", folder / "trace.json"
    policy_path.write_text(json.dumps(policy))
    trace_path.write_text(json.dumps(trace))
    [recording] = read_all([trace_path])
    ours = Scorer(load_policy(policy_path)[0]).score(recording.trace)
    return validate_trace(Trace.from_dict(trace), Policy.from_dict(policy)), ours


def outcome(policy, trace, folder):
    """Agreement takes the same verdict for the same reasons. docs/guides/switch-from-arh.md lists the exceptions."""
    theirs, ours = both(policy, trace, folder)
    codes = {finding.rule_id for finding in theirs.findings}
    errors = {finding.rule_id for finding in theirs.findings if finding.severity == "error"}
    expected = {RULE_OF[code] for code in errors | (codes & {"ARH-SCH-005"}) if code in RULE_OF}
    found = {finding.rule for finding in ours.findings if finding.level == "fail"} - {"low-score"}
    if "ARH-SCH-002" in codes:
        return {"fail": "both fail", "error": "a call with no name is an error"}.get(ours.verdict, UNEXPLAINED)
    if "ARH-SCH-001" in codes:
        # The place in the order of a tool that may not be called at all is not judged.
        found, expected = found - {"call-order"}, expected - {"call-order"}
    if found != expected:
        if found ^ expected == {"budget"} and _is_rounding(theirs, policy) and "budget" in expected:
            return "both fail" if ours.verdict == "fail" else "costs add up exactly"
        if found ^ expected == {"duplicate-write"} and "duplicate-write" in found and _respells_number(trace):
            return "1 and 1.0 are the same write" if theirs.passed else "both fail"
        return UNEXPLAINED
    if ours.verdict == ("pass" if theirs.passed else "fail"):
        return "both pass" if theirs.passed else "both fail" if errors else "both fail on the score alone"
    if theirs.passed and "ARH-SCH-005" in codes and ours.verdict == "fail":
        return "an undeclared argument fails"
    if ours.verdict == "error" and "is empty" in ours.error:
        return "an empty trace is an error"
    if theirs.passed and codes & _UNMEASURED and ours.verdict == "review":
        return "an unmeasured budget needs review"
    return UNEXPLAINED


def _is_rounding(report, policy):
    return 0 < report.total_cost_usd - policy["budgets"].get("max_total_cost_usd", 0) < 1e-12


def _respells_number(trace):
    calls = [(step.get("tool_name"), step.get("arguments")) for step in trace["steps"]]
    return any(one == other and repr(one) != repr(other) for one in calls for other in calls)


def seeds_by_outcome(pairs, folder):
    found = defaultdict(list)
    for seed in range(pairs):
        found[outcome(*pair(seed), folder)].append(seed)
    return dict(found)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        seeds = seeds_by_outcome(int(sys.argv[1]), Path(scratch))
    for name, count in Counter({name: len(found) for name, found in seeds.items()}).most_common():
        sys.stdout.write(f"{count:6}  {name}\n")
    sys.exit(f"unexplained seeds: {seeds[UNEXPLAINED]}" if UNEXPLAINED in seeds else 0)
