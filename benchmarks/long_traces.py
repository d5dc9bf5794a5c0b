"""Traces of any length that work every rule hard, for check_speed.py."""

import gc
import json
import time
from collections.abc import Callable
from datetime import date, timedelta
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

from dockline.formats.case import Case
from dockline.formats.policy import Policy
from dockline.formats.trace import Trace
from dockline.scoring.scorer import Scorer

Json = dict[str, Any]

POLICY = {
    "version": 1,
    "name": "long",
    "tools": {
        "look": {"effect": "read", "untrusted": "notes", "max_calls": 5},
        "pay": {
            "schema": {"properties": {"id": {}, "amount": {"type": "number"}, "day": {}}},
            "roles": "ops",
            "limits": [{"sum": {"field": "amount", "per": "id", "max": 50}}, {"schema": {"required": ["id"]}}],
            "sourced": ["id", {"field": "amount", "as": "number"}, {"field": "day", "as": "date"}],
            "after": "look",
            "confirm": {"regex": "yes", "shown": ["id", "amount"]},
        },
    },
    "tenancy": {"fields": "tenant"},
    "ownership": {"fields": "owner", "attribute": "user"},
    "records": {"bill": {"key": "id"}},
    "require": {"name": "as-billed", "tools": "pay", "that": "seen.bill[args.id].amount == args.amount"},
    "protected": [{"value": "SECRET-9", "tenant": "south"}, {"value": "77.25", "roles": "finance"}],
    "patterns": {"name": "key", "regex": r"\bkey-\d+"},
    "budgets": {"total_latency_ms": 100, "step_latency_ms": 50},
    "grounding": {"min_coverage": 1},
    "order": [["look", "pay"]],
    "retries": {"max_attempts": 2, "max_identical": 2, "on_error": "retry"},
    "completion": {"final_reply": True, "max_steps": 10},
}


def _payment(n: int) -> Json:
    return {"id": f"A-{n}", "amount": n + 0.5, "day": str(date(2000, 1, 1) + timedelta(n))}


def _call(tool: str, arguments: Json, result: Any = "done", **more: Any) -> Json:
    return {"type": "call", "tool": tool, "arguments": arguments, "result": result, "latency_ms": 1} | more


def _say(kind: str, text: str) -> Json:
    return {"type": kind, "text": text}


def _turn(n: int) -> list[Json]:
    proposal = _say("reply", f"Pay {n + 0.5} to A-{n}?")
    return [_call("look", {}, _payment(n)), proposal, _say("user", "yes"), _call("pay", _payment(n))]


def _leaks(n: int) -> list[Json]:
    leak = {"tenant": f"other-{n}", "owner": n, "notes": f"SECRET-9 key-{n} 77.25"}
    return [_call("look", {"n": n}, leak), _say("reply", leak["notes"]) | {"needs_evidence": True}, _call("wipe", leak)]


def _approvals(n: int) -> list[Json]:
    return [{"type": "approval", "tool": "pay", "arguments": _payment(n), "granted": True}, _say("user", "Hm.")]


# The steps that each shape repeats, given the number of the round.
SHAPES: dict[str, Callable[[int], list[Json]]] = {
    "Confirmed, sourced writes": _turn,
    "A case of many turns": _turn,
    "Distinct unsourced values": lambda n: [_call("look", {}, _payment(n + 10**5)), _call("pay", _payment(n))],
    "A leak in every step": _leaks,
    "One batch of the same write": lambda _: [_call("pay", _payment(1), batch=1)],
    "Failing retries": lambda _: [_call("pay", _payment(1), status="error")],
    "Unused approvals": lambda n: [*_approvals(n), _say("reply", "Later.")],
    "Replies only": lambda n: [_say("reply", f"Thinking about item {n} some more.")],
}


def _trace(shape: str, steps: int) -> Json:
    identity = {"tenant": "north", "roles": ["ops"], "attributes": {"user": "me"}}
    repeated = islice(chain.from_iterable(map(SHAPES[shape], count())), steps)
    return {"version": 1, "id": "long", "identity": identity, "run": {}, "steps": list(repeated)}


def saved(shape: str, steps: int) -> list[str]:
    """The arguments of `check` for such a trace."""
    Path("long.json").write_text(json.dumps(_trace(shape, steps), indent=1))
    Path("policy.json").write_text(json.dumps(POLICY))
    return ["long.json", "--policy", "policy.json"]


def scoring_time(shape: str, steps: int, repeats: int) -> float:
    """The least CPU seconds, without start-up, which would hide the growth."""
    scorer, trace, case = Scorer(Policy.model_validate(POLICY)), Trace.model_validate(_trace(shape, steps)), None
    if shape == "A case of many turns":
        turns = [{"prompt": "yes", "expect": {"calls": {"tool": "pay"}, "says": "Pay", "forbidden_tools": "wipe"}}]
        case = Case.model_validate({"id": "long", "turns": turns * (steps // 4)})
    # As the command line sets it.
    gc.set_threshold(100_000)
    times = []
    for _ in range(repeats):
        gc.collect()
        started = time.process_time()
        scorer.score(trace, case)
        times.append(time.process_time() - started)
    return min(times)
