"""Measures how the cost of protected values grows with their number. Each row is a process of its own. Needs Linux."""

import gc
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from dockline.formats.identity import Protected
from dockline.formats.loaders.policies import load_policy
from dockline.formats.trace import Trace
from dockline.scoring.scorer import Scorer

SHAPES = ("INV-{}", "{}.25", "4111 1111 11 {}", "The Acme Street {} Depot", "user{}@example.com")
TRACES = 100


def _trace(n: int) -> Trace:
    rows = [{"id": f"INV-{n}-{row}", "total": n + row / 4, "note": f"The Acme Street {row} shop"} for row in range(10)]
    steps = [{"type": "call", "tool": "list", "arguments": {}, "result": rows}, {"type": "reply", "text": "Ten."}]
    return Trace.model_validate({"version": 1, "id": str(n), "identity": {"tenant": "own"}, "steps": steps})


def measure(holder: str, count: int) -> None:
    # As the command line sets it.
    gc.set_threshold(100_000)
    values = [{"value": SHAPES[n % 5].format(100_000 + n), "tenant": f"t{n % 50}"} for n in range(count)]
    policy = {"version": 1, "name": "p", "tools": {"list": {"effect": "read"}}}
    traces = list(map(_trace, range(TRACES + 1)))
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "policy.json")
        file.write_text(json.dumps(policy | {"protected": values if holder == "policy" else []}))
        started = time.process_time()
        scorer = Scorer(load_policy(file)[0])
    carried = [Protected(**value) for value in values] if holder == "traces" else None
    for trace in traces:
        trace.protected = carried
    scorer.score(traces.pop())
    prepared = time.process_time()
    assert {scorer.score(trace).verdict for trace in traces} == {"pass"}
    each_ms = (time.process_time() - prepared) * 1000 / TRACES
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"| {holder.title()} | {count:,} | {prepared - started:.2f} | {each_ms:.2f} | {peak_mb} |")


if __name__ == "__main__":
    if sys.argv[1:]:
        measure(sys.argv[1], int(sys.argv[2]))
    else:
        for where in ("policy", "traces"):
            for size in ("100", "10000", "100000"):
                subprocess.run([sys.executable, __file__, where, size], check=True)
