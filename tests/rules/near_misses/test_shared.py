"""Pairs of traces that differ in one detail. The bad one must break the pair's rule, and the good one must pass."""

import json
from pathlib import Path

import pytest

from dockline.api import check_traces

PAIRS = list(map(json.loads, Path(__file__).with_name("shared.jsonl").read_text(encoding="utf-8").splitlines()))


@pytest.mark.parametrize("pair", PAIRS, ids=lambda pair: pair["name"])
def test_the_bad_trace_breaks_the_rule_and_the_good_one_passes(pair, tmp_path):
    for part in ("policy", "bad", "good"):
        (tmp_path / f"{part}.json").write_text(json.dumps(pair[part]), encoding="utf-8")
    [bad], [good] = (
        check_traces(tmp_path / f"{side}.json", policy=tmp_path / "policy.json")["results"] for side in ("bad", "good")
    )
    assert bad["verdict"] != "pass"
    assert pair["rule"] in {finding["rule"] for finding in bad["findings"]}
    assert good["verdict"] in (("pass", "review") if pair.get("good_may_be_review") else ("pass",))
