"""Measures `dockline check`: beside agent-reliability-harness, on a large archive, and on long traces.

python benchmarks/check_speed.py [peer] [archive] [steps]
"""

import argparse
import filecmp
import json
import os
import platform
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import check_inputs
import long_traces
import psutil

DOCKLINE = [sys.executable, "-m", "dockline", "check"]
PEER = [sys.executable, "-m", "agent_reliability_harness", "validate"]


class Usage(NamedTuple):
    """Of a command and its children. Memory that they share is counted once."""

    cpu: float
    wall: float
    megabytes: float


def measure(command: Sequence[str], *, watch_memory: bool = False) -> Usage:
    started, before, peak = time.perf_counter(), os.times(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while watch_memory and process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_full_info().pss for each in [process, *process.children()]))
        time.sleep(0.2)
    if (code := process.wait()) != 1:
        sys.exit(f"{' '.join(command[:5])} exited with {code}; some traces fail, so it should exit with 1")
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Usage(cpu, time.perf_counter() - started, peak / 1e6)


def table(*heads: str, rows: Iterable[Sequence[object]]) -> None:
    print(f"\n| {' | '.join(heads)} |\n|---|{'--:|' * (len(heads) - 1)}")
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def saved(name: str, value: object) -> str:
    Path(name).write_text(json.dumps(value))
    return name


def beside_the_peer(count: int, repeats: int) -> None:
    check_inputs.write_harness_files(Path("traces"), count)
    check_inputs.write_lines(Path("traces.jsonl"), count)
    files = sorted(map(str, Path("traces").iterdir()))

    def rows() -> Iterable[Sequence[object]]:
        for patterns in (8, 2):
            policy = ["--policy", saved("policy.json", check_inputs.harness_policy(patterns))]
            commands = {
                "agent-reliability-harness": [*PEER, *files, *policy, "--json-out", "peer.json"],
                "Dockline, the same files": [*DOCKLINE, *files, *policy],
                "Dockline, the same files, one job": [*DOCKLINE, *files, *policy, "--jobs", "1"],
                "Dockline, native JSON Lines": [*DOCKLINE, "traces.jsonl", *policy],
            }
            # Taking turns spreads the machine's moods over all of them.
            turns = [[measure(command) for command in commands.values()] for _ in range(repeats)]
            _compare_verdicts()
            for name, usages in zip(commands, zip(*turns, strict=True), strict=True):
                yield _rates(f"{patterns} patterns: {name}", count, usages, [turn[0] for turn in turns])
        command = [*DOCKLINE, "traces.jsonl", "--policy", saved("policy.json", check_inputs.full_policy())]
        yield _rates("Full native policy: Dockline", count, [measure(command) for _ in range(repeats)])

    table("Work", "CPU s", "Range", "Wall s", "Traces per CPU s", "Times the peer", rows=rows())


def _rates(name: str, count: int, usages: Sequence[Usage], peer: Sequence[Usage] = ()) -> Sequence[object]:
    times = [usage.cpu for usage in usages]
    cpu, wall = statistics.median(times), statistics.median(usage.wall for usage in usages)
    ratio = f"{statistics.median(usage.cpu for usage in peer) / cpu:.1f}" if peer else ""
    return name, f"{cpu:.2f}", f"{min(times):.2f}-{max(times):.2f}", f"{wall:.2f}", f"{count / cpu:,.0f}", ratio


def _compare_verdicts() -> None:
    theirs = [report["passed"] for report in json.loads(Path("peer.json").read_text())["reports"]]
    ours = [
        result["verdict"] == "pass" for result in json.loads(Path("dockline-out/report.json").read_text())["results"]
    ]
    if ours != theirs:
        sys.exit("the two tools disagree on a verdict")


def large_archive(count: int) -> None:
    policy = ["--policy", saved("policy.json", check_inputs.harness_policy(8))]

    def rows() -> Iterable[Sequence[object]]:
        for traces, all_jobs in ((count // 10, (1,)), (count, (1, 2))):
            check_inputs.write_lines(Path("archive.jsonl"), traces)
            for jobs in all_jobs:
                command = [*DOCKLINE, "archive.jsonl", *policy, "--jobs", str(jobs), "--out", f"out-{jobs}"]
                cpu, wall, megabytes = measure(command, watch_memory=True)
                yield f"{traces:,}", jobs, f"{wall:.1f}", f"{cpu:.1f}", f"{cpu / traces * 1e6:.0f}", f"{megabytes:.0f}"

    table("Traces", "Jobs", "Wall s", "CPU s", "CPU µs a trace", "Peak MB, all processes", rows=rows())
    if not filecmp.cmp("out-1/report.json", "out-2/report.json", shallow=False):
        sys.exit("the report depends on the number of jobs")


def long_trace(repeats: int) -> None:
    def rows() -> Iterable[Sequence[object]]:
        for name in long_traces.SHAPES:
            short, long = (long_traces.scoring_time(name, steps, repeats) for steps in (1000, 10_000))
            whole = [measure([*DOCKLINE, *long_traces.saved(name, steps)]).cpu for steps in (1000, 10_000)]
            yield name, f"{short * 1000:.1f}", f"{long * 1000:.1f}", f"{long / short:.1f}", f"{whole[1] / whole[0]:.1f}"

    table("Trace", "1,000 steps, ms", "10,000 steps, ms", "Ratio", "Ratio, whole process", rows=rows())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["peer", "archive", "steps"])
    parser.add_argument("--traces", type=int, default=20_000)
    parser.add_argument("--archive", type=int, default=1_000_000, help="needs 3 kB of disk for each trace")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    parts = {
        "peer": lambda: beside_the_peer(arguments.traces, arguments.repeats),
        "archive": lambda: large_archive(arguments.archive),
        "steps": lambda: long_trace(arguments.repeats),
    }
    if not parts.keys() >= set(arguments.parts):
        parser.error(f"the parts are {', '.join(parts)}")
    print(f"Python {platform.python_version()}, {platform.system()} {platform.machine()}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for part in arguments.parts:
            parts[part]()


if __name__ == "__main__":
    main()
