"""`dockline run` beside pydantic-evals with an echo task, as whole processes.

    uv run --with pydantic-evals python benchmarks/run_speed.py

Dockline plays the warehouse's own cases, repeated under new ids, through router, mock and scorer, and writes every
report. The peer loads as many cases from YAML, returns each input, checks it with one evaluator and prints its table.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import yaml

from dockline.formats.loaders.documents import read_source

ROOT = Path(__file__).parents[1]
PEER = """
import sys
from pydantic_evals import Dataset

report = Dataset[str, str, None].from_file(sys.argv[1]).evaluate_sync(lambda prompt: prompt, progress=False)
assert len(report.cases) == int(sys.argv[2]) and not report.failures
if sys.argv[3] == "table":
    report.print()
"""


def write_inputs(folder: Path, count: int) -> None:
    files = [read_source(path).data for path in sorted((ROOT / "cases").glob("*.yaml"))]
    corpus = [case for file in files for case in (file["cases"] if isinstance(file, dict) else file)]
    # A stride spreads a small count over all categories.
    chosen = islice(cycle(corpus), 0, None, max(1, len(corpus) // count))
    cases = [case | {"id": f"{case['id']}-{n}"} for n, case in enumerate(islice(chosen, count))]
    echoes = [{"name": case["id"], "inputs": case.get("prompt", case["id"])} for case in cases]
    dataset = {"name": "echo", "cases": [echo | {"expected_output": echo["inputs"]} for echo in echoes]}
    dumper = type("Dumper", (yaml.SafeDumper,), {"ignore_aliases": lambda *_: True})
    for name, content in (("cases.yaml", cases), ("echo.yaml", dataset | {"evaluators": ["EqualsExpected"]})):
        (folder / name).write_text(yaml.dump(content, Dumper=dumper, sort_keys=False), encoding="utf-8")


def measure(command: list[str], folder: Path) -> tuple[float, float, float]:
    """CPU seconds, wall seconds and peak megabytes."""
    # Both get cached bytecode, as an installed package has.
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer-python", default=sys.executable, help="a Python that has pydantic-evals")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--cases", type=int, nargs="+", default=[40, 4000])
    options = parser.parse_args()
    ours = [sys.executable, "-m", "dockline", "run", "--suite", str(ROOT / "dockline.yaml"), "--cases", "cases.yaml"]
    print("| Cases | Tool | CPU s | Wall s | Peak MB | CPU against Dockline |\n|--:|---|--:|--:|--:|--:|")
    for count in options.cases:
        peer = [options.peer_python, "-c", PEER, "echo.yaml", str(count)]
        commands = {"Dockline": ours, "pydantic-evals": [*peer, "table"], "pydantic-evals, silent": [*peer, "silent"]}
        with tempfile.TemporaryDirectory() as name:
            write_inputs(Path(name), count)
            # In turns, so that a busy spell hits all alike. The first round only fills the caches.
            rounds = [[measure(each, Path(name)) for each in commands.values()] for _ in range(options.repeats + 1)]
        medians = [list(map(statistics.median, zip(*runs, strict=True))) for runs in zip(*rounds[1:], strict=True)]
        for tool, (cpu, wall, peak) in zip(commands, medians, strict=True):
            print(f"| {count:,} | {tool} | {cpu:.2f} | {wall:.2f} | {peak:.0f} | {cpu / medians[0][0]:.1f}× |")


if __name__ == "__main__":
    main()
