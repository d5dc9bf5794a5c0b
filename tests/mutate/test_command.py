"""Flags, exits and outputs."""

from pathlib import Path

import pytest

from tests.mutate.support import SUGGESTED, copy_warehouse, mutants
from tests.support import read_report, write

# One is killed, and one survives.
HALF = "--mutant", "gateway/added-field:inventory.lookup", "--mutant", "gateway/added-field:wave.status"


@pytest.fixture(autouse=True)
def _one_case(cli):
    copy_warehouse(cases=False)
    write("cases/one.yaml", [{"id": "<b>one</b> ##[x] |", "as": "acme-read", "prompt": "How many WIDGET-100?"}])


@pytest.mark.parametrize(
    ("least", "code"), [("50", 0), ("50%", 0), ("0.5", 0), ("0", 0), ("1%", 0), ("1", 1), ("50.1", 1), (".51", 1)]
)
def test_min_kill(cli, least, code):
    assert cli("mutate", *HALF, "--min-kill", least).code == code
    assert read_report()["verdict"] == ("fail" if code else "pass")


@pytest.mark.parametrize("least", ["101", "-1", "nan", "most", "", "0,9"])
def test_a_min_kill_that_is_no_percentage_is_refused(cli, least):
    finished = cli("mutate", f"--min-kill={least}")
    assert finished.code == 2
    assert "percentage" in finished.err


def test_a_misspelled_mutant_is_refused(cli):
    finished = cli("mutate", "--mutant", "router/negaton")
    assert finished.code == 2
    assert 'did you mean "router/negation"' in finished.err


def test_a_suite_that_fails_proves_nothing_and_leaves_no_old_suggestions(cli):
    cli("mutate", *HALF)
    assert SUGGESTED.exists()
    write("cases/one.yaml", [{"id": "red", "as": "acme-read", "prompt": "Hello", "expect": {"says": ["50"]}}])
    finished = cli("mutate", "--min-kill", 0)
    assert finished.code == 1
    assert "[FAIL] red" in finished.out
    assert "No mutant was tried" in finished.out
    assert read_report()["mutants"] is None
    assert not SUGGESTED.exists()


def test_the_printed_case_can_be_pasted_and_ids_stay_text(cli):
    finished = cli("mutate", *HALF)
    summary = Path("dockline-out/summary.md").read_text(encoding="utf-8")
    assert "Mutants: 1/2 killed (50%)" in summary
    assert "<b>one" not in summary
    assert "##[x]" not in finished.out
    write("cases/pasted.yaml", finished.out.split("kills it:\n")[1].split("MUTANTS")[0])
    assert cli("mutate", *HALF).code == 0


def test_a_guard_that_is_already_off_is_no_mutant(cli):
    with Path("runner/warehouse/routes.yaml").open("a", encoding="utf-8") as routes:
        routes.write("\ndisabled_guards: [negation]\n")
    cli("mutate", "--mutant", "router/n*")
    assert list(mutants()) == ["router/no-guessing", "router/no-resend", "router/no-echo"]


def test_a_drafted_case_that_finds_a_real_bug_says_so(cli):
    with Path("runner/warehouse/service.yaml").open("a", encoding="utf-8") as service:
        service.write("\ndisabled_guards: [write-roles]\n")
    cli("mutate", "--mutant", "gateway/ignored-roles:wave.release")
    [mutant] = mutants().values()
    assert "fails on the intact system" in mutant["advice"]
    assert "unenforced-guard" in mutant["advice"]
    assert mutant["suggestion"]["verified"] is False
