from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dockline.text.values import as_text, format_path, is_subset, nodes, quote, same, unmatched, unwrap


def test_equal_json_values_are_the_same():
    assert same({"a": [1, None], "b": True}, {"b": True, "a": [1.0, None]})


@pytest.mark.parametrize(
    ("left", "right"),
    [(True, 1), (False, 0), ("1", 1), (None, ""), ([], {}), ([1, 2], [2, 1]), ({"a": None}, {}), ([True], [1])],
)
def test_values_differ_by_json_type(left, right):
    assert not same(left, right)
    assert not is_subset({"a": left}, {"a": right})


def test_objects_may_hold_more_and_lists_may_not():
    assert is_subset({"a": [{"b": 1}]}, {"a": [{"b": 1, "c": 2}], "d": 3})
    assert not is_subset({"a": [1]}, {"a": [1, 2]})
    assert not is_subset({}, "{}")


@given(st.lists(st.sets(st.integers(0, 3)), max_size=4))
def test_the_pairing_is_the_best_possible(wishes):
    best = max(sum(item in wish for wish, item in zip(wishes, order, strict=False)) for order in permutations(range(4)))
    assert len(unmatched(wishes, range(4), lambda wish, item: item in wish)) == len(wishes) - best


@pytest.mark.parametrize(
    ("text", "value"),
    [
        (' {"a": 1}\n', {"a": 1}),
        ('"[1]"', [1]),
        ('{"a": 1, "a": 2, "b": 3}', {"a": [1, 2], "b": 3}),
        ('["a\nb", NaN]', ["a\nb", "NaN"]),
        ("007", "007"),
        ("null", "null"),
        ("[see] above", "[see] above"),
    ],
)
def test_json_text_is_unwrapped_and_loses_nothing(text, value):
    assert unwrap(text) == value


def test_nodes_come_parents_first_and_reach_into_json_text():
    assert nodes({"a": "[1]"}) == [((), {"a": "[1]"}), (("a",), [1]), (("a", 0), 1)]


def test_values_as_text():
    values = ["a", 7.0, 1e-7, 1e21, True, ["é"]]
    assert list(map(as_text, values)) == ["a", "7", "0.0000001", "1" + "0" * 21, "true", '["é"]']


def test_values_and_routes_in_messages():
    assert quote("é\n", 5) == '"é\\n"'
    assert quote("abcd", 5) == '"abc…'
    assert format_path(("tools", "a.b", "limits", 0, "max-age")) == 'tools["a.b"].limits[0].max-age'
