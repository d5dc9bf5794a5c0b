"""Parses a program's answer: plain text, or `{text, outcome?, citations?, usage?}`."""

import json
import re
from typing import Any

from pydantic import AliasChoices, ConfigDict, Field, ValidationError

from dockline.formats.agent import AgentError
from dockline.formats.base import Amount, Count, Outcome, StrictModel
from dockline.formats.loaders.json_source import unique_keys
from dockline.formats.loaders.validation import field_errors
from dockline.formats.model_config import Price
from dockline.formats.steps import Reply
from dockline.text.values import quote

_STARTS_AS_JSON = re.compile(r'\{\s*["}]|null\Z')
_ANSWER_ON_A_LINE = re.compile(r'\{.*"(?:text|outcome)"\s*:.*\}')


class _Usage(StrictModel):
    """An answer's `usage`. It also accepts a provider's own usage object."""

    model_config = ConfigDict(extra="ignore")

    input_tokens: Count | None = Field(
        None, validation_alias=AliasChoices("input_tokens", "prompt_tokens", "inputTokens", "promptTokens")
    )
    output_tokens: Count | None = Field(
        None, validation_alias=AliasChoices("output_tokens", "completion_tokens", "outputTokens", "completionTokens")
    )
    cost_usd: Amount | None = None


class _AgentAnswer(StrictModel):
    text: str
    outcome: Outcome | None = None
    citations: list[dict[str, Any] | str] | None = None
    needs_evidence: bool | None = None
    usage: _Usage | None = None


def read_output(output: bytes) -> Any:
    """Returns the output as text, or parsed if it is JSON, so that `{"error": ...}` cannot pass for a reply."""
    try:
        text = output.decode("utf-8-sig").strip()
    except UnicodeDecodeError as error:
        raise AgentError(f"the agent's answer is not UTF-8 text: {error.reason} at byte {error.start}") from None
    lines = text.split("\n")
    if len(lines) > 1 and any(_ANSWER_ON_A_LINE.fullmatch(line.strip()) for line in (lines[0], lines[-1])):
        raise AgentError("the agent printed other lines beside its JSON answer; send its logs to standard error")
    if not _STARTS_AS_JSON.match(text):
        return text
    try:
        return json.loads(text, object_pairs_hook=unique_keys, parse_constant=str)
    except (ValueError, RecursionError) as error:
        cause = str(error) or "a key is repeated"
        raise AgentError(f"the agent's answer starts as JSON and is not valid: {cause}: {quote(text, 200)}") from None


def to_reply(answer: Any, latency_seconds: float, price: Price | None) -> Reply:
    if not isinstance(answer, str) and not (isinstance(answer, dict) and "text" in answer):
        raise AgentError(f'the agent\'s answer must be text or an object with "text", not {quote(answer, 200)}')
    data = {"text": answer} if isinstance(answer, str) else answer
    try:
        parsed = _AgentAnswer.model_validate(data)
    except ValidationError as error:
        causes = "; ".join(each.message for each in field_errors(error, _AgentAnswer, data)[:5])
        raise AgentError(f"the agent's answer is not valid: {causes}") from None
    if not parsed.text.strip() and parsed.outcome is None:
        raise AgentError("the agent's answer is empty")
    usage = parsed.usage or _Usage()
    priced = price.of(usage.input_tokens, usage.output_tokens) if price else None
    return Reply(
        text=parsed.text,
        outcome=parsed.outcome,
        needs_evidence=parsed.needs_evidence,
        citations=parsed.citations,
        latency_ms=round(max(latency_seconds, 0) * 1000, 1),
        cost_usd=priced if usage.cost_usd is None else usage.cost_usd,
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
    )
