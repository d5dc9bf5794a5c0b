from collections.abc import Iterator
from decimal import Decimal

from dockline.model.trace import Trace
from dockline.rules.evidence import Evidence
from dockline.rules.rule import Breach, Rule

_TOTALS = {
    "total_latency_ms": (("latency_ms",), "latency", "ms"),
    "cost_usd": (("cost_usd",), "cost", "USD"),
    "tokens": (("input_tokens", "output_tokens"), "token count", "tokens"),
}


def total(trace: Trace, *fields: str) -> Decimal | None:
    """The sum over all steps, free of rounding errors, or None if no step has a measurement."""
    values = [value for step in trace.steps for name in fields if (value := getattr(step, name)) is not None]
    return sum(map(Decimal, map(str, values)), Decimal()) if values else None


def _check(evidence: Evidence) -> Iterator[Breach]:
    trace, budgets = evidence.trace, evidence.policy.budgets
    # A trace of probes alone involves no model, so it has no tokens or cost to measure.
    modelless = not evidence.replies and not evidence.agent_calls and bool(evidence.calls)
    for key, (fields, noun, unit) in _TOTALS.items():
        if (limit := getattr(budgets, key)) is None:
            continue
        expected, clause = f"at most {limit} {unit}", ("budgets", key)
        spent = total(trace, *fields)
        if spent is None:
            if not modelless or key == "total_latency_ms":
                yield Breach(f"no step has a {noun}", expected, (), clause, "review")
        elif spent > Decimal(str(limit)):
            yield Breach(f"the steps add up to {spent:f} {unit}", expected, (), clause)
    if (limit := budgets.step_latency_ms) is not None:
        expected, clause = f"at most {limit} ms a step", ("budgets", "step_latency_ms")
        if all(step.latency_ms is None for step in trace.steps):
            yield Breach("no step has a latency", expected, (), clause, "review")
        for index, step in enumerate(trace.steps):
            if step.latency_ms is not None and step.latency_ms > limit:
                yield Breach(f"the step took {step.latency_ms} ms", expected, ("steps", index, "latency_ms"), clause)


RULE = Rule(
    id="budget",
    breaks_when="Latency, cost or tokens exceed `budgets`. A budget with no measurement in any step gives `review`.",
    repair="Cut the slow or costly steps, or raise the budget. For `review`, measure it or drop the budget.",
    applies=lambda evidence: evidence.policy.budgets.model_fields_set,
    check=_check,
)
