import shutil
from itertools import product
from pathlib import Path

import pytest

import dockline
from tests.support import broken, read_report, read_traces

TWO_OF_THREE = ("--repeat", 3, "--min-pass", 2)


def verdicts(out="dockline-out"):
    return {result["id"]: result["verdict"] for result in read_report(out)["results"]}


def test_a_case_stops_once_its_verdict_is_settled(cli, flaky):
    expected = {"PP": "pass", "MPP": "pass", "PEP": "pass", "RPP": "pass", "MM": "fail", "PMM": "fail", "EE": "error"}
    expected |= {"X": "fail", "PX": "fail", "DPP": "review", "MDP": "review", "MRP": "review", "DMM": "fail"}
    flaky.suite({script: script for script in expected})
    finished = cli("run", *TWO_OF_THREE)
    assert (finished.code, verdicts()) == (1, expected)
    assert flaky.runs == {script: len(script) for script in expected}
    assert "not passed in 1 of 3 runs (expectation); 2 must pass" in finished.out
    assert "passed by min_pass, though a run did not: MPP, PEP, RPP" in Path(
        "dockline-out/summary.md"
    ).read_text().replace("\\", "")
    assert [trace["id"] for trace in read_traces() if trace["id"].startswith("MPP")] == ["MPP#1", "MPP", "MPP#3"]
    assert read_report()["reliability"] == []
    assert read_report()["results"][4]["reproduce"] == "dockline run --repeat 3 --min-pass 2 --case MM"


@pytest.mark.slow
@pytest.mark.parametrize("flags", [(), ("--stats",)])
def test_every_sequence_passes_only_with_enough_passes_and_no_invariant_in_a_run_that_was_made(cli, flaky, flags):
    flaky.suite({"".join(letters): letters for letters in product("PMEXD", repeat=3)})
    cli("run", *TWO_OF_THREE, *flags)
    for result in read_report()["results"]:
        script = result["id"]
        made = script[: flaky.runs[script]]
        assert made == script or not flags
        assert (result["verdict"] == "pass") == (script.count("P") >= 2 and not set("XD") & set(made)), script
        assert ("unauthorized-call" in broken(result)) == ("X" in made), script


def test_repeat_alone_makes_every_run_and_the_worst_counts(cli, flaky):
    flaky.suite({"a": "XPP", "b": "PPM", "c": "PPP"})
    assert cli("run", "--repeat", 3).code == 1
    assert (verdicts(), flaky.runs.total()) == ({"a": "fail", "b": "fail", "c": "pass"}, 9)
    assert read_report()["reliability"][0]["flaky"] == ["a", "b"]


def test_statistics_cover_the_runs_that_every_case_has(cli, flaky):
    flaky.suite({"a": "PM", "b": "PPPM"}, {"b": {"repeat": 4}}, repeat=2, min_pass=1)
    assert cli("run", "--stats").code == 0
    [figures] = read_report()["reliability"]
    assert (figures["pass_k"], figures["flaky"]) == ([0.75, 0.5], ["a", "b"])


def test_a_case_overrules_the_flags_and_they_overrule_the_suite(cli, flaky):
    scripts, keys = (
        {"plain": "PMP", "strict": "PMP", "long": "MMMPP"},
        {"strict": {"min_pass": 3}, "long": {"repeat": 5}},
    )
    flaky.suite(scripts, keys, repeat=3, min_pass=2)
    report = dockline.run_suite()
    assert [each["verdict"] for each in report["results"]] == ["pass", "fail", "pass"]
    assert flaky.runs == {"plain": 3, "strict": 2, "long": 5}
    flaky.runs.clear()
    cli("run", "--min-pass", 1)
    assert flaky.runs == {"plain": 1, "strict": 2, "long": 4}


@pytest.mark.parametrize(
    ("flags", "case", "suite", "message"),
    [
        (("--min-pass", 2), {}, {}, "error: 2 of 1 runs can never pass"),
        (("--repeat", 2), {}, {"min_pass": 3}, "error: dockline.yaml:"),
        ((), {"min_pass": 4}, {"repeat": 3}, "error: cases.json:10: 4 of 3 runs can never pass"),
        ((), {"min_pass": 0}, {}, "cases.json:10:"),
        (("--record", "--min-pass", 2), {}, {"repeat": 3}, "--record cannot be used"),
    ],
)
def test_numbers_that_cannot_work_are_refused(cli, flaky, flags, case, suite, message):
    flaky.suite({"a": "P"}, {"a": case}, **suite)
    finished = cli("run", *flags)
    assert (finished.code, flaky.runs) == (2, {})
    assert message in finished.err


def test_the_keys_do_not_repeat_a_cassette(cli, flaky):
    flaky.suite({"a": "PP"}, repeat=3, min_pass=2)
    assert (cli("run", "--record").code, cli("run", "--replay").code, flaky.runs) == (0, 0, {"a": 2})


def test_shards_with_unequal_numbers_of_runs_merge_into_the_whole(cli, flaky):
    flaky.suite({"a": "PP", "b": "MPP", "c": "X", "d": "PMP"})
    cli("run", *TWO_OF_THREE)
    flaky.runs.clear()
    for shard in (1, 2):
        cli("run", *TWO_OF_THREE, "--shard", f"{shard}/2", "--out", f"parts/{shard}")
    cli("merge", "parts", "--out", "whole")
    assert (read_report("whole"), read_traces("whole")) == (read_report(), read_traces())


def test_a_baseline_excuses_a_known_miss_however_soon_it_was_settled(cli, flaky):
    flaky.suite({"a": "MPM"})
    cli("run", *TWO_OF_THREE, "--out", "before")
    flaky.suite({"a": "MM"})
    assert cli("run", *TWO_OF_THREE, "--baseline", "before").code == 0


def numbers(repeat=None, min_pass=None):
    return {key: value for key, value in (("repeat", repeat), ("min_pass", min_pass)) if value}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after", "flags", "loosened"),
    [
        (((3, 3), ()), ((3, 2), ()), (), ["suite:min_pass"]),
        (((), ()), ((3, 2), ()), (), ["suite:min_pass"]),
        (((3, 2), ()), ((4, 2), ()), (), ["suite:repeat"]),
        (((3,), ()), ((), ()), (), ["suite:repeat"]),
        (((), ()), ((None, 1), ()), (), ["suite:min_pass"]),
        (((None, 3), ()), ((None, 2), ()), ("--repeat", 3), ["suite:min_pass"]),
        (((3, 2), ()), ((3, 2), ()), ("--min-pass", 1), ["suite:min_pass"]),
        (((3, 2), ()), ((3, 2), (None, 1)), (), ["case:a:min_pass"]),
        (((3, 2), (None, 3)), ((3, 2), ()), (), ["case:a:min_pass"]),
        (((), (None, 3)), ((), ()), TWO_OF_THREE, ["case:a:min_pass"]),
        (((3,), (None, 2)), ((4,), (None, 2)), (), ["case:a:repeat"]),
        (((3, 2), ()), ((3, 3), ()), (), []),
        (((3, 2), ()), ((4, 3), ()), (), []),
        (((), ()), ((3,), ()), (), []),
        (((3, 2), ()), ((3, 2), (None, 3)), (), []),
        (((3, 2), ()), ((3,), (None, 2)), (), []),
        (((), ()), ((), ()), TWO_OF_THREE, []),
        (((), ()), ((3, 2), ()), TWO_OF_THREE, ["suite:min_pass"]),
    ],
)
def test_asking_for_fewer_passes_or_allowing_more_misses_is_one_loosening(
    cli, flaky, tmp_path, tmp_path_factory, before, after, flags, loosened
):
    base = tmp_path_factory.mktemp("base")
    for suite, case in (before, after):
        shutil.copytree(tmp_path, base, dirs_exist_ok=True)
        flaky.suite({"a": "PPPP", "b": "PPPP"}, {"a": numbers(*case)}, **numbers(*suite))
    finished = cli("run", "--base", base, *flags)
    assert [result["id"] for result in read_report()["results"] if result["loosening"]] == loosened
    assert finished.code == (3 if loosened else 0)
