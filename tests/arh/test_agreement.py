import json

import pytest

from tests.arh.samples import policy_of, trace_of
from tests.arh.test_verdicts import DIFFERENT, FAILING, PASSING

pytest.importorskip("agent_reliability_harness")
from tests.arh.agreement import UNEXPLAINED, both, seeds_by_outcome


def test_random_pairs_agree(tmp_path):
    seeds = seeds_by_outcome(250, tmp_path)
    assert seeds.get(UNEXPLAINED) is None
    assert len(seeds["both pass"]) > 50
    assert len(seeds["both fail"]) > 50
    assert seeds["both fail on the score alone"]


def test_the_harness_judges_the_written_cases_as_they_say(tmp_path):
    def passed(cases):
        reports = {name: both(policy_of(**case[0]), trace_of(*case[1]), tmp_path)[0] for name, case in cases.items()}
        return {name for name, report in reports.items() if report.passed}

    assert passed(FAILING) == set()
    assert passed(PASSING) == set(PASSING)
    assert passed(DIFFERENT) == set(DIFFERENT) - {"exact costs"}


@pytest.mark.parametrize("name", ["policy.json", "policy_trajectory.json"])
def test_its_own_samples_agree(name, shared, tmp_path):
    folder = shared / "traces" / "arh"
    policy = json.loads((folder / name).read_text())
    results = [both(policy, json.loads(path.read_text()), tmp_path) for path in (folder / "traces").iterdir()]
    assert {(theirs.passed, ours.verdict) for theirs, ours in results} == {(True, "pass"), (False, "fail")}
