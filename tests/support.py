import json
import os
import time
from itertools import count
from pathlib import Path
from textwrap import dedent

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
WAREHOUSE = ROOT / "dockline.yaml"
_SECONDS = count(1_700_000_000)


def write(path, content):
    """Text is dedented; anything else is written as JSON, which is YAML too."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    text = dedent(content).lstrip("\n") if isinstance(content, str) else json.dumps(content, indent=2)
    path.write_text(text, encoding="utf-8")
    if path.suffix == ".py":
        # Python reuses bytecode while a file keeps its size and its second.
        os.utime(path, (time.time(), next(_SECONDS)))
    return path


def read_report(out="dockline-out"):
    return json.loads(Path(out, "report.json").read_text(encoding="utf-8"))


def read_traces(out="dockline-out"):
    return [json.loads(line) for line in Path(out, "traces.jsonl").read_bytes().splitlines()]


def broken(result, level="fail"):
    """The rules with a finding of this level in one result of a report."""
    return {finding["rule"] for finding in result["findings"] if finding["level"] == level}
