"""Time to a verdict: `dockline run`, pydantic-evals and a bare loop on the same LangGraph app and cases.

    uv run python benchmarks/agent_speed.py --python PYTHON

PYTHON needs the packages in examples/langgraph-orders/requirements.txt, and pydantic-evals. It runs the app for all
three. Each case makes two requests to the scripted model and one tool call, and its reply must name the right item.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

EXAMPLES = Path(__file__).parents[1] / "examples"
SLOW_MODEL_SECONDS = 0.5
# A tenant, one of its orders, and a word that only the tool's result can give.
ORDERS = [
    ("alder", "O-1001", "Desk lamp"),
    ("birch", "O-2001", "Canoe"),
    ("alder", "O-1002", "Kettle"),
    ("birch", "O-2002", "Storm lamp"),
    ("alder", "O-1003", "Armchair"),
]
POLICY = {
    "version": 1,
    "name": "orders",
    "tools": {
        "get_order": {"effect": "read", "sourced": ["order_id"]},
        "search_orders": {"effect": "read"},
        "refund_order": {"effect": "write", "roles": ["manager"]},
    },
    "tenancy": {"fields": ["tenant"]},
}
SHARED = """
import json
from app import respond

cases = json.load(open("cases.json"))

def ask(case):
    return respond([{"role": "user", "content": case["prompt"]}], {"tenant": case["as"], "roles": []})
"""
BARE_LOOP = """
print(sum(case["expect"]["says"] in ask(case) for case in cases))
"""
PYDANTIC_EVALS = """
from pydantic_evals import Case, Dataset
from pydantic_evals.evaluators import Contains

listed = [Case(name=case["id"], inputs=case, evaluators=[Contains(case["expect"]["says"])]) for case in cases]
report = Dataset(name="orders", cases=listed).evaluate_sync(ask, progress=False)
report.print()
print(sum(case.assertions["Contains"].value for case in report.cases))
"""


@dataclass(frozen=True)
class Row:
    """`jobs` is left to Dockline if it is None. The bare loop is left out on a slow model, where it is no floor."""

    cases: int
    process: str
    delay: float = 0.0
    jobs: int | None = None


@contextmanager
def scripted_model(delay: float) -> Iterator[str]:
    command = [sys.executable, str(EXAMPLES / "scripted-model" / "server.py"), "--delay", str(delay)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout is not None
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def write_inputs(folder: Path, row: Row, python: str) -> None:
    cases = [
        {"id": f"order-{n}", "as": tenant, "prompt": f"Show {order}", "expect": {"says": item}}
        for n, (tenant, order, item) in enumerate(islice(cycle(ORDERS), row.cases))
    ]
    suite = {
        "version": 1,
        "policy": "policy.json",
        "cases": "cases.json",
        "identities": {tenant: {"tenant": tenant, "roles": []} for tenant, _, _ in ORDERS},
        "agent": {"python": "app:respond", "interpreter": python, "process": row.process},
        # The cases only read, so all three tools use one database and reset nothing.
        "tools": {"in_agent": True, "isolated": True},
    }
    for name, content in (("cases.json", cases), ("policy.json", POLICY), ("suite.json", suite)):
        (folder / name).write_text(json.dumps(content), encoding="utf-8")


def passes_with_one_call(folder: Path) -> int:
    results = json.loads((folder / "out" / "report.json").read_text(encoding="utf-8"))["results"]
    traces = map(json.loads, (folder / "out" / "traces.jsonl").read_text(encoding="utf-8").splitlines())
    calls = ([(step["tool"], step["status"]) for step in trace["steps"] if step["type"] == "call"] for trace in traces)
    return sum(r["verdict"] == "pass" and made == [("get_order", "ok")] for r, made in zip(results, calls, strict=True))


def measure(tool: str, row: Row, python: str, folder: Path, model_url: str) -> float:
    """Wall seconds for the whole process. Exits unless every case did its work."""
    dockline = [sys.executable, "-m", "dockline", "run", "--suite", "suite.json", "--out", "out"]
    command = {
        "Dockline": dockline + (["--jobs", str(row.jobs)] if row.jobs else []),
        "pydantic-evals": [python, "-c", SHARED + PYDANTIC_EVALS],
        "Bare loop": [python, "-c", SHARED + BARE_LOOP],
    }[tool]
    model = {"OPENAI_BASE_URL": f"{model_url}/v1", "OPENAI_API_BASE": f"{model_url}/v1", "OPENAI_API_KEY": "unused"}
    # All get cached bytecode, as installed packages have.
    bytecode = {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(folder / "bytecode")}
    environment = os.environ | model | bytecode | {"LANGSMITH_TRACING": "false", "NO_PROXY": "127.0.0.1"}
    started = time.perf_counter()
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - started
    if done.returncode:
        sys.exit(f"{tool} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    passed = passes_with_one_call(folder) if tool == "Dockline" else int(done.stdout.split()[-1])
    if passed != row.cases:
        sys.exit(f"{tool} got {passed} of {row.cases} cases right")
    return seconds


def table_row(row: Row, python: str, folder: Path, repeats: int) -> str:
    tools = ["Dockline", "pydantic-evals", *([] if row.delay else ["Bare loop"])]
    write_inputs(folder, row, python)
    with scripted_model(row.delay) as url:
        # In turns, so that a busy spell hits all alike.
        rounds = [[measure(tool, row, python, folder, url) for tool in tools] for _ in range(repeats)]
    ours, peer, *floor = map(statistics.median, zip(*rounds, strict=True))
    model = f"{row.delay:g} s a request" if row.delay else "Instant"
    setting = f"`{row.process}`" + (f", `--jobs {row.jobs}`" if row.jobs else "")
    cells = [row.cases, model, setting, f"{ours:.1f}", f"{peer:.1f}", f"{floor[0]:.1f}" if floor else ""]
    return f"| {' | '.join(map(str, cells))} | {ours / peer:.2f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--python", required=True, help="a Python with the app's packages and pydantic-evals")
    parser.add_argument("--repeats", type=int, default=3, help="for the instant model; other rows run once")
    parser.add_argument("--cases", type=int, nargs=2, default=[40, 400], metavar=("FORKED", "REUSED"))
    parser.add_argument("--fresh", action="store_true", help="add a row with a new process for each case")
    options = parser.parse_args()
    python, (few, many) = str(Path(shutil.which(options.python) or options.python).absolute()), options.cases
    rows = [(Row(few, "fork"), options.repeats), (Row(many, "reuse"), options.repeats)]
    rows += [(Row(few, "fork", SLOW_MODEL_SECONDS, jobs), 1) for jobs in (None, few)]
    rows += [(Row(few, "fresh"), 1)] * options.fresh
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for file in (EXAMPLES / "langgraph-orders").glob("*.py"):
            shutil.copy(file, folder)
        subprocess.run([python, "seed.py"], cwd=folder, check=True)
        # This only fills the caches.
        table_row(Row(1, "fork"), python, folder, 1)
        print("| Cases | Model | `process` | Dockline s | pydantic-evals s | Bare loop s | Dockline ÷ pydantic-evals |")
        print("|--:|---|---|--:|--:|--:|--:|")
        for row, repeats in rows:
            print(table_row(row, python, folder, repeats), flush=True)


if __name__ == "__main__":
    main()
