import io
import json
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dockline.formats.policy import Policy
from dockline.formats.trace import Trace
from dockline.readers.options import FORMATS, ReadOptions
from dockline.readers.recordings import read_all
from dockline.scoring.scorer import Scorer
from dockline.text.values import nodes
from tests.readers.samples import USES, WRITERS, Use
from tests.readers.test_formats import STREAMS

pytestmark = pytest.mark.slow

SAMPLES = [*(writer(USES) for writer in WRITERS), *STREAMS]
WORDS = sorted({w for sample in SAMPLES for r, v in nodes(sample) for w in (*r, v) if isinstance(w, str)})
VALUES = st.recursive(
    st.sampled_from([None, True, 0, -1, 1e300, "", "\ud800", "{", "[1]"]) | st.sampled_from(WORDS),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(WORDS), inner, max_size=3),
    max_leaves=4,
)
TOOLS = {"look": {"effect": "read"}, "drop": {"effect": "write", "after": ["look"], "sourced": ["sku"]}}
SCORER = Scorer(Policy.model_validate({"version": 1, "name": "p", "tools": TOOLS}))


def read(data, **options):
    with patch("sys.stdin", io.TextIOWrapper(io.BytesIO(data))):
        return list(read_all([None], ReadOptions(**options)))


def mutated(value, data):
    if not isinstance(value, dict | list) or not value or data.draw(st.integers(0, 5)) == 5:
        return data.draw(VALUES)
    copy = value.copy()
    key = data.draw(st.sampled_from(list(copy) if isinstance(copy, dict) else range(len(copy))))
    if data.draw(st.integers(0, 7)) == 7:
        del copy[key]
    else:
        copy[key] = mutated(copy[key], data)
    return copy


def assert_sound(recordings):
    assert recordings
    for recording in recordings:
        assert Trace.model_validate(json.loads(recording.trace.to_line())).id == recording.trace.id
        assert all(recording.line_of(("steps", n)) >= 1 for n in range(len(recording.trace.steps)))


@pytest.mark.parametrize("sample", SAMPLES)
@settings(max_examples=40)
@given(data=st.data(), name=st.none() | st.sampled_from(FORMATS))
def test_no_change_to_a_value_crashes_a_reader(sample, data, name):
    assert_sound(read(json.dumps(mutated(mutated(sample, data), data), indent=1).encode(), format=name))


@given(st.sampled_from(SAMPLES), st.integers(0, 2000), st.integers(0, 30), st.binary(max_size=3))
def test_no_change_to_the_bytes_crashes_a_reader(sample, start, length, junk):
    data = json.dumps(sample, indent=0).encode()
    assert_sound(read(data[:start] + junk + data[start + length :]))


def shuffled(value, random):
    if isinstance(value, dict):
        return {key: shuffled(value[key], random) for key in random.sample(list(value), len(value))}
    return [shuffled(item, random) for item in value] if isinstance(value, list) else value


def judgement(value):
    (recording,) = read(json.dumps(value).encode())
    result = SCORER.score(recording.trace)
    return result.verdict, result.score, sorted((finding.rule, finding.level) for finding in result.findings)


@pytest.mark.parametrize("writer", WRITERS)
@settings(max_examples=20)
@given(
    calls=st.lists(
        st.tuples(*[st.sampled_from(o) for o in (["look", "drop", "x"], ["A-1", "B-2"], ["B-2", "no"])]),
        min_size=1,
        max_size=4,
    ),
    ids=st.lists(st.text(min_size=1), min_size=4, max_size=4, unique=True),
    random=st.randoms(use_true_random=True),
)
def test_key_order_call_ids_and_the_order_in_a_batch_change_no_verdict(writer, calls, ids, random):
    def uses(names, order):
        return [Use(name, tool, {"sku": sku}, result) for name, (tool, sku, result) in zip(names, order, strict=False)]

    expected = judgement(next(iter(WRITERS))(uses("abcd", calls)))
    assert judgement(shuffled(writer(uses(ids, random.sample(calls, len(calls)))), random)) == expected
