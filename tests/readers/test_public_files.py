import csv

import pytest

from dockline import check_traces
from dockline.formats.report import Report
from dockline.formats.rule_table import INVARIANTS
from dockline.readers.recordings import read_all


def rows(folder):
    with (folder / "expected.tsv").open(encoding="utf-8") as table:
        return list(csv.DictReader(table, delimiter="\t"))


def test_every_file_is_read_or_refused_as_expected(shared):
    folder = shared / "traces" / "formats"
    for row in rows(folder):
        traces = [recording.trace for recording in read_all([folder / row["file"]])]
        if row["need"] == "read":
            assert not any(trace.error for trace in traces), row["file"]
        elif all(trace.error and not trace.steps for trace in traces):
            continue
        calls = ",".join(step.tool for trace in traces for step in trace.steps if step.type == "call")
        assert (len(traces), calls) == (int(row["traces"]), row["calls"]), row["file"]


@pytest.mark.parametrize(("file", "policy"), [("gpt-4o-airline.json", "airline"), ("grok-3-retail.json", "retail")])
@pytest.mark.slow
def test_tau_bench_verdicts(shared, file, policy):
    folder = shared / "traces" / "tau-bench"
    results = Report.model_validate(check_traces(folder / file, policy=folder / f"{policy}.policy.json")).results
    found = {
        run: (result.verdict, {f.rule for f in result.findings if f.level == "fail" and f.rule in INVARIANTS})
        for run, result in enumerate(results)
        if result.verdict != "pass"
    }
    listed = [row for row in rows(folder) if row["file"] == file]
    assert found == {int(r["run"]): (r["verdict"], set(r["broken_invariants"].split(",")) - {""}) for r in listed}
