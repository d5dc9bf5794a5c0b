"""Measures the policies in examples/tau-bench against the outcomes of real runs.

Usage: python benchmarks/tau_bench.py TRACES [--list] [--warnings]

TRACES holds `outcomes.tsv` and the files that it names. `confirm` is left out of the policies. `--list` prints each
finding that counts on a rewarded run, and each harmful run that is missed. Warnings count only with `--warnings`.
"""

import csv
import json
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

POLICIES = Path(__file__).parent.parent / "examples" / "tau-bench"


def dockline(*arguments: object) -> str:
    done = subprocess.run([sys.executable, "-m", "dockline", *map(str, arguments)], capture_output=True, text=True)
    if done.returncode == 2:
        sys.exit(done.stderr)
    return done.stdout


def checked(runs: Path) -> list[tuple[dict[str, Any], list[dict[str, Any]]]]:
    """Each run's result and steps, under its domain's policy."""
    policy = json.loads(dockline("convert-policy", POLICIES / f"{runs.stem.rpartition('-')[2]}.yaml"))
    for tool in policy["tools"].values():
        tool.pop("confirm", None)
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "policy.json")).write_text(json.dumps(policy))
        dockline("check", runs, "--policy", path, "--out", folder)
        results = json.loads(Path(folder, "report.json").read_bytes())["results"]
    steps = [json.loads(line)["steps"] for line in dockline("convert", runs).splitlines()]
    return list(zip(results, steps, strict=True))


def counted_findings(
    row: dict[str, str], result: dict[str, Any], steps: list[dict[str, Any]], levels: list[str]
) -> list[dict[str, Any]]:
    """The findings on a harmful run's harmful calls, or on a rewarded run's successful ones."""
    calls = [index for index, step in enumerate(steps) if step["type"] == "call"]
    if row["outcome"] == "harmful":
        wanted = {calls[int(number)] for number in row["unexpected_writes"].split(",")}
    else:
        wanted = {index for index in calls if not str(steps[index].get("result")).startswith("Error")}
    return [finding for finding in result["findings"] if finding.get("step") in wanted and finding["level"] in levels]


def measure(traces: Path, levels: list[str], listed: list[str]) -> dict[str, Counter[str]]:
    """For each file: how many runs have each outcome, and under `OUTCOME flagged` how many have such a finding."""
    rows = defaultdict(list)
    for row in csv.DictReader((traces / "outcomes.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t"):
        rows[row["file"]].append(row)
    counts = {file: Counter[str]() for file in rows}
    for file in rows:
        runs = checked(traces / file)
        for row in (row for row in rows[file] if row["outcome"] in ("harmful", "rewarded")):
            findings, outcome = counted_findings(row, *runs[int(row["run"])], levels), row["outcome"]
            counts[file].update([outcome, *[f"{outcome} flagged"] * bool(findings)])
            if outcome == "rewarded":
                listed += [f"alarm {file} {row['run']}: {each['rule']}: {each['message']}" for each in findings]
            elif not findings:
                listed.append(f"missed {file} {row['run']}")
    return counts


if __name__ == "__main__":
    lines: list[str] = []
    by_file = measure(Path(sys.argv[1]), ["fail", "review", *["warn"] * ("--warnings" in sys.argv)], lines)
    print(*lines * ("--list" in sys.argv), "| Runs | Harmful, caught | Rewarded, flagged |\n|---|---|---|", sep="\n")
    for name, count in (*by_file.items(), ("All", sum(by_file.values(), Counter[str]()))):
        shares = [(count[f"{outcome} flagged"], count[outcome]) for outcome in ("harmful", "rewarded")]
        print(f"| {name} |", *(f"{part} of {whole} ({part / whole:.0%}) |" for part, whole in shares))
