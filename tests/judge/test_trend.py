import json
from pathlib import Path

import pytest

from tests.judge.support import case, marks
from tests.support import write


def night(cli, court, folder, mark):
    court.answer = marks(mark)
    cli("run", "--judge", "--out", folder)


def points(cli, *paths):
    return json.loads(cli("trend", "--json", *paths).out)["reports"]


def test_a_folder_is_read_in_the_order_of_its_names_and_arguments_in_their_own(cli, court):
    night(cli, court, "runs/11", 2)
    night(cli, court, "runs/9", 5)
    cli("run", "--out", "runs/10")
    finished = cli("trend", "runs")
    assert finished.code == 0
    assert finished.out.splitlines() == [
        "report               passed  rated  clarity  tone  completeness  change      judge",
        "runs/9/report.json   1/1     1      5.00     5.00  5.00          -           critic",
        "runs/10/report.json  1/1     0      -        -     -             -           -",
        "runs/11/report.json  1/1     1      2.00     2.00  2.00          -3.00 on 1  critic",
    ]
    assert [point["change"] for point in points(cli, "runs/11/report.json", "runs/9")] == [None, 3]


def test_the_change_rests_only_on_the_same_case_rubric_and_model(cli, court):
    court.suite(case("kept"), case("reworded"))
    night(cli, court, "1", 3)
    court.suite(case("kept"), case("reworded", rubric="Rhymes."), case("new"))
    court.answer = lambda body: marks(1 if "Rhymes" in str(body) else 4)
    cli("run", "--judge", "--out", "2")
    assert [(point["change"], point["shared"]) for point in points(cli, "1", "2")] == [(None, 0), (1, 1)]
    write("3.json", Path("2/report.json").read_text().replace("critic", "another"))
    assert points(cli, "2", "3.json")[1]["change"] is None


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("nowhere", "nowhere: cannot be read"),
        ("empty", "empty: holds no report"),
        ("policy.json", "policy.json:1: is not a report.json of Dockline"),
        ("newer.json", "newer.json:2: format version 2 is newer"),
    ],
)
def test_what_is_no_report_is_exit_2(cli, court, path, message):
    write("empty/notes.txt", "")
    write("newer.json", {"version": 2, "results": []})
    finished = cli("trend", path)
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err
