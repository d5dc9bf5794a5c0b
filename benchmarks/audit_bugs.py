"""Audits the examples with each of their bugs by itself, with a snapshot and without.

Usage: python -m benchmarks.audit_bugs [--together] [fleet|hiring|hiring-app ...]

--together switches all bugs on at once. It needs the variables that .ci/examples prints.
"""

import json
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pytest

from tests.examples.access_bugs import SYSTEMS, without_snapshot


def audited(suite: Path) -> tuple[set[str], Any]:
    """The tools that fail, and what the audit took."""
    out = suite.with_name("out")
    subprocess.run([sys.executable, "-m", "dockline", "audit", "--suite", suite, "--out", out], capture_output=True)
    report = json.loads((out / "report.json").read_bytes())
    return {result["id"] for result in report["results"] if result["verdict"] != "pass"}, report["audit"]["effort"]


def measure(name: str, *, together: bool) -> None:
    system = SYSTEMS[name]
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()), "example")
        suite = system.start(folder, stack.enter_context(pytest.MonkeyPatch.context()), stack)
        bugs = [bug for bug in system.bugs if not bug.warning]
        for label, path in (("with a snapshot", suite), ("without", without_snapshot(suite))):
            os.environ[system.switch], started = "", sum(os.times()[2:4])
            others, effort = audited(path)
            seconds, missed = sum(os.times()[2:4]) - started, []
            for live in [bugs] if together else [[bug] for bug in bugs]:
                os.environ[system.switch] = ",".join(bug.name for bug in live)
                failed, _ = audited(path)
                missed += [bug.name for bug in live if bug.tool not in failed]
                others |= failed - {bug.tool for bug in live}
            print(f"{name}, {label}: found {len(bugs) - len(missed)} of {len(bugs)}, missed {missed}", end="; ")
            print(f"wrongly named {sorted(others)}; the fixed build took {effort}, {seconds:.1f} CPU s", flush=True)


if __name__ == "__main__":
    for each in [word for word in sys.argv[1:] if word != "--together"] or SYSTEMS:
        measure(each, together="--together" in sys.argv)
