import csv
import subprocess
import sys

import pytest

from dockline.formats.rule_table import INVARIANTS
from tests.rules.builders import each
from tests.support import ROOT, broken, read_report


@each(
    ("runs", "policy", "total"),
    airline=("gpt-4o-airline.json", "airline.policy.json", 200),
    retail=("grok-3-retail.json", "retail.policy.json", 115),
)
def test_real_runs_get_their_expected_verdicts(shared, cli, runs, policy, total):
    folder = shared / "traces" / "tau-bench"
    expected = [("pass", set())] * total
    for row in csv.DictReader((folder / "expected.tsv").read_text(encoding="utf-8").splitlines(), delimiter="\t"):
        if row["file"] == runs:
            expected[int(row["run"])] = row["verdict"], set(filter(None, row["broken_invariants"].split(",")))

    assert cli("check", folder / runs, "--policy", folder / policy).code == 1
    assert [(each["verdict"], broken(each) & set(INVARIANTS)) for each in read_report()["results"]] == expected


@pytest.mark.slow
def test_the_manual_gives_what_the_example_policies_catch(shared):
    command = [sys.executable, ROOT / "benchmarks/tau_bench.py", shared / "traces"]
    rows = [line.split(" | ", 1)[1] for line in subprocess.check_output(command, text=True).splitlines()[2:]]
    manual = (ROOT / "docs/reference/benchmarks.md").read_text(encoding="utf-8")
    assert len(rows) == 5
    assert [row for row in rows if row.replace(" (0%)", "") not in manual] == []
