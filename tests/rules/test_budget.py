from tests.rules.builders import Examiner, call, each, fail, probe, reply, review


def budgets(**limits):
    return Examiner("budget", budgets=limits)


@each(
    ("key", "limit", "first", "last", "over"),
    latency=("total_latency_ms", 30, {"latency_ms": 10}, {"latency_ms": 20}, {"latency_ms": 20.5}),
    cost=("cost_usd", 0.3, {"cost_usd": 0.1}, {"cost_usd": 0.2}, {"cost_usd": 0.2001}),
    tokens=("tokens", 9, {"input_tokens": 4}, {"output_tokens": 5}, {"input_tokens": 1, "output_tokens": 5}),
    zero=("cost_usd", 0, {}, {"cost_usd": 0}, {"cost_usd": 0.01}),
)
def test_a_total_may_reach_its_budget(key, limit, first, last, over):
    check = budgets(**{key: limit})
    assert check(call("look", **first), call("look"), reply(**last)) == []
    assert check(call("look", **first), reply(**last), partial=True) == []
    assert check(call("look", **first), reply(**over)) == [fail(None, f"budgets.{key}")]


def test_each_slow_step_is_named():
    check = budgets(step_latency_ms=10)
    steps = [call("look", latency_ms=10), call("look"), reply(latency_ms=11)]
    assert check(*steps) == [fail(2, "budgets.step_latency_ms")]
    assert check.words(*steps) == ("steps[2].latency_ms", "the step took 11 ms", "at most 10 ms a step")


@each(
    ("key", "of_a_model"),
    total=("total_latency_ms", False),
    step=("step_latency_ms", False),
    cost=("cost_usd", True),
    tokens=("tokens", True),
)
def test_a_budget_with_no_measurement_needs_review(key, of_a_model):
    check, unmeasured = budgets(**{key: 5}), [review(None, f"budgets.{key}")]
    assert check(reply()) == check(call("look")) == unmeasured
    assert check(probe("look")) == ([] if of_a_model else unmeasured)
