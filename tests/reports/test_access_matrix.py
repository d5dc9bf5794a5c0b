"""An audit's matrix in the job summary, which is also the pull request's comment."""

import pytest

from dockline.reports import markdown
from tests.viewer.samples import access, mixed, report_of


@pytest.fixture(autouse=True)
def _in_an_empty_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def summary(audit):
    return markdown.render(report_of(mixed(), audit=audit), [])


def test_each_cell_says_why_and_broken_tools_lead():
    assert summary(access("clerk")).partition("### Access\n\n")[2].splitlines()[:11] == [
        "1 broken, 1 untested, 1 refused, 1 allowed.",
        "",
        "| Tool | clerk | owner |",
        "|---|---|---|",
        "| refund | ❌ **broken**<br><sub>clerk</sub> | 🔒 refused<br><sub>it lacks the role</sub> |",
        "| find | ✅ allowed<br><sub>its own call works</sub> | ⚠️ untested<br><sub>it has no record</sub> |",
        "",
        "### Not tested",
        "",
        "- there is one tenant",
        "- find: clerk",
    ]


def test_a_servers_text_stays_in_its_cell():
    text = summary(access("a|b\n</sub><img src=x>"))
    assert "<img" not in text
    rows = [line for line in text.splitlines() if line.startswith(("| Tool", "| refund"))]
    assert [row.replace("\\|", "").count("|") for row in rows] == [4, 4]


def test_a_matrix_that_is_cut_short_keeps_its_broken_tools():
    audit = access("clerk")
    audit["cells"][:0] = [audit["cells"][0] | {"tool": f"tool{n}"} for n in range(2000)]
    text = summary(audit)
    assert "| refund | ❌" in text
    assert "more are in `report.json`" in text
