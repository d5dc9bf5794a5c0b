"""Some writers of JSON give every number a point."""

import pytest

from tests.support import read_report, write


def check(cli, number, tokens):
    limits = {"budgets": {"tokens": number(10)}, "retries": {"max_attempts": number(2)}}
    write("policy.json", {"version": number(1), "name": "p", "tools": {"look": {"max_calls": number(1)}}, **limits})
    step = {"type": "call", "tool": "look", "result": "x", "input_tokens": tokens, "batch": number(0)}
    write("trace.json", {"version": number(1), "id": "t", "steps": [step]})
    return cli("check", "trace.json", "--policy", "policy.json"), read_report()["results"]


@pytest.mark.parametrize(("tokens", "code"), [(10, 0), (11, 1)])
def test_a_whole_number_with_a_point_is_that_number(cli, tokens, code):
    plain, pointed = check(cli, int, tokens), check(cli, float, float(tokens))
    assert (plain, plain[0].code) == (pointed, code)


def test_a_fraction_is_no_count(cli):
    finished, [result] = check(cli, int, 10.5)
    assert (finished.code, result["verdict"]) == (3, "error")
    assert "steps[0].input_tokens" in result["error"]
