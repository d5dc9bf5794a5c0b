from collections.abc import Iterator
from decimal import Decimal
from functools import lru_cache

from dockline.scoring.rule import FindingKind, Rule, Violation
from dockline.scoring.trace_view import TraceView

_ZERO = Decimal()
_MEASURES = {"total_latency_ms": ("latency", "ms"), "cost_usd": ("cost", "USD"), "tokens": ("token count", "tokens")}
_TOTAL = FindingKind("budget-exceeded", "the steps add up to {measured} {unit}", "at most {at_most} {unit}")
_NO_TOTAL = FindingKind("not-measured", "no step has a {measure}", "at most {at_most} {unit}")
_SLOW_STEP = FindingKind("slow-step", "the step took {measured} ms", "at most {at_most} ms a step")
_NO_LATENCY = FindingKind("steps-not-timed", "no step has a latency", "at most {at_most} ms a step")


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
    only_probes = not view.replies and not view.agent_calls and bool(view.calls)
    # An unfinished run is already an error, so its missing measurements are not reported too.
    is_finished = trace.error is None
    for key, spent in view.once(totals).items():
        if (limit := getattr(budgets, key)) is None or (spent is not None and spent <= _decimal(limit)):
            continue
        measure, unit = _MEASURES[key]
        if spent is not None:
            yield _TOTAL.at((), ("budgets", key), measured=f"{Decimal(spent):f}", at_most=limit, unit=unit)
        elif is_finished and (not only_probes or key == "total_latency_ms"):
            yield _NO_TOTAL.at((), ("budgets", key), "review", measure=measure, at_most=limit, unit=unit)
    if (limit := budgets.step_latency_ms) is not None:
        clause = "budgets", "step_latency_ms"
        if is_finished and view.once(totals)["total_latency_ms"] is None:
            yield _NO_LATENCY.at((), clause, "review", at_most=limit)
        for index, step in enumerate(trace.steps):
            if step.latency_ms is not None and step.latency_ms > limit:
                yield _SLOW_STEP.at(("steps", index, "latency_ms"), clause, measured=step.latency_ms, at_most=limit)


RULE = Rule(
    id="budget",
    breaks_when="Latency, cost or tokens exceed `budgets`. A budget with no measurement in any step gives `review`.",
    repair="Cut the slow or costly steps, or raise the budget. For `review`, measure it or drop the budget.",
    applies=lambda view: view.policy.budgets.model_fields_set,
    check=_check,
)
