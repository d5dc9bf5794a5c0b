"""A fast path for agent-reliability-harness traces with only common fields. msgspec checks them in one call."""

from typing import Annotated, Any, Literal

import msgspec

from dockline.formats.steps import Amount, Call, Count, Reply, Step

_FILLED = msgspec.Meta(min_length=1)


class _ArhStep(msgspec.Struct, kw_only=True, forbid_unknown_fields=True, tag_field="type"):
    step_id: Any
    error: None = None
    latency_ms: Amount | None = None
    cost_usd: Amount | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None


class _ArhToolCall(_ArhStep, kw_only=True, tag="tool_call"):
    tool_name: Annotated[str, _FILLED]
    arguments: dict[Any, Any] = {}
    output: Any = None
    status: Literal["ok", "error"] = "ok"


class _ArhResponse(_ArhStep, kw_only=True, tag="model_response"):
    text: str
    requires_grounding: bool = False
    citations: list[Annotated[dict[str, Any], _FILLED] | Annotated[str, _FILLED]] | None = None
    status: Literal["ok"] = "ok"


class _ArhTrace(msgspec.Struct):
    steps: list[_ArhToolCall | _ArhResponse]


def usual_steps(trace: dict[str, Any]) -> list[Step] | None:
    """The steps that the full reader would give, or None if the trace needs the full reader."""
    try:
        steps = msgspec.convert(trace, _ArhTrace).steps
    except ValueError:
        return None
    return [
        Call(
            tool=step.tool_name,
            arguments=step.arguments,
            status=step.status,
            result=step.output,
            latency_ms=step.latency_ms,
            cost_usd=step.cost_usd,
            input_tokens=step.input_tokens,
            output_tokens=step.output_tokens,
        )
        if isinstance(step, _ArhToolCall)
        else Reply(
            text=step.text,
            needs_evidence=step.requires_grounding,
            citations=step.citations,
            latency_ms=step.latency_ms,
            cost_usd=step.cost_usd,
            input_tokens=step.input_tokens,
            output_tokens=step.output_tokens,
        )
        for step in steps
    ]
