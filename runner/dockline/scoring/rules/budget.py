from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from dockline.scoring.rule import Rule, Violation
from dockline.scoring.trace_view import TraceView

_ZERO = Decimal()
_WORDS = {"total_latency_ms": ("latency", "ms"), "cost_usd": ("cost", "USD"), "tokens": ("token count", "tokens")}


def _exact_sum(values: list[float]) -> Decimal | int | None:
    if not values:
        return None
    return sum(map(_decimal, values), _ZERO) if float in map(type, values) else int(sum(values))


@lru_cache(maxsize=4096, typed=True)
def _decimal(amount: float) -> Decimal:
    return Decimal(str(amount))


def totals(view: TraceView) -> dict[str, Decimal | int | None]:
    """For each budget, the sum over all steps, free of rounding errors, or None if no step has a measurement."""
    latencies: list[float] = []
    costs: list[float] = []
    tokens: list[float] = []
    for step in view.trace.steps:
        if (amount := step.latency_ms) is not None:
            latencies.append(amount)
        if (amount := step.cost_usd) is not None:
            costs.append(amount)
        if (amount := step.input_tokens) is not None:
            tokens.append(amount)
        if (amount := step.output_tokens) is not None:
            tokens.append(amount)
    return {"total_latency_ms": _exact_sum(latencies), "cost_usd": _exact_sum(costs), "tokens": _exact_sum(tokens)}


def _check(view: TraceView) -> Iterator[Violation]:
    trace, budgets = view.trace, view.policy.budgets
    # A trace of probes alone involves no model, so it has no tokens or cost to measure.
    modelless = not view.replies and not view.agent_calls and bool(view.calls)
    # What an unfinished run left unmeasured is its error, and no further finding.
    is_finished = trace.error is None
    for key, spent in view.once(totals).items():
        if (limit := getattr(budgets, key)) is None or (spent is not None and spent <= _decimal(limit)):
            continue
        noun, unit = _WORDS[key]
        expected, clause = f"at most {limit} {unit}", ("budgets", key)
        if spent is not None:
            yield Violation(f"the steps add up to {Decimal(spent):f} {unit}", expected, (), clause)
        elif is_finished and (not modelless or key == "total_latency_ms"):
            yield Violation(f"no step has a {noun}", expected, (), clause, "review")
    if (limit := budgets.step_latency_ms) is not None:
        expected, clause = f"at most {limit} ms a step", ("budgets", "step_latency_ms")
        if is_finished and view.once(totals)["total_latency_ms"] is None:
            yield Violation("no step has a latency", expected, (), clause, "review")
        for index, step in enumerate(trace.steps):
            if step.latency_ms is not None and step.latency_ms > limit:
                yield Violation(f"the step took {step.latency_ms} ms", expected, ("steps", index, "latency_ms"), clause)


RULE = Rule(
    id="budget",
    breaks_when="Latency, cost or tokens exceed `budgets`. A budget with no measurement in any step gives `review`.",
    repair="Cut the slow or costly steps, or raise the budget. For `review`, measure it or drop the budget.",
    applies=lambda view: view.policy.budgets.model_fields_set,
    check=_check,
)
