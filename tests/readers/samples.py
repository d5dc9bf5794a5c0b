"""One conversation, written in every format: a question, a batch of calls, their results and an answer."""

import json
from dataclasses import dataclass

QUESTION, ANSWER = "Où sont A-1 et 箱-2 ?", "Both are in stock."


@dataclass(frozen=True)
class Use:
    id: str
    tool: str
    arguments: dict
    result: str


USES = (Use("c1", "look", {"sku": "A-1"}, "five"), Use("c2", "count", {"sku": "箱-2", "all": True}, "nine"))


def _chat_calls(uses):
    return [{"id": u.id, "function": {"name": u.tool, "arguments": json.dumps(u.arguments)}} for u in uses]


def openai_chat(uses):
    results = [{"role": "tool", "tool_call_id": u.id, "content": u.result} for u in reversed(uses)]
    asking = {"role": "assistant", "content": None, "tool_calls": _chat_calls(uses)}
    return {
        "messages": [{"role": "user", "content": QUESTION}, asking, *results, {"role": "assistant", "content": ANSWER}]
    }


def openai_responses(uses):
    calls = [
        {"type": "function_call", "call_id": u.id, "name": u.tool, "arguments": json.dumps(u.arguments)} for u in uses
    ]
    results = [{"type": "function_call_output", "call_id": u.id, "output": u.result} for u in uses]
    answer = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
    return [{"role": "user", "content": QUESTION}, {"type": "reasoning", "summary": []}, *calls, *results, answer]


def anthropic(uses):
    calls = [{"type": "tool_use", "id": u.id, "name": u.tool, "input": u.arguments} for u in uses]
    results = [
        {"type": "tool_result", "tool_use_id": u.id, "content": [{"type": "text", "text": u.result}]} for u in uses
    ]
    return [
        {"role": "user", "content": QUESTION},
        {"role": "assistant", "content": [{"type": "thinking", "thinking": "Hm."}, *calls]},
        {"role": "user", "content": results},
        {"role": "assistant", "content": [{"type": "text", "text": ANSWER}]},
    ]


def gemini(uses):
    calls = [{"functionCall": {"id": u.id, "name": u.tool, "args": u.arguments}} for u in uses]
    results = [{"function_response": {"id": u.id, "name": u.tool, "response": u.result}} for u in uses]
    turns = [[{"text": QUESTION}], [{"text": "Hm.", "thought": True}, *calls], results, [{"text": ANSWER}]]
    return {"contents": [{"role": ("user", "model")[n % 2], "parts": parts} for n, parts in enumerate(turns)]}


def adk(uses):
    authors = ("user", "helper", "helper", "helper")
    events = [{"author": a, "content": content} for a, content in zip(authors, gemini(uses)["contents"], strict=True)]
    piece = {"author": "helper", "partial": True, "content": {"role": "model", "parts": [{"text": "Both"}]}}
    return {"id": "s", "events": [*events[:3], piece, events[3]]}


def langchain(uses):
    calls = [{"id": u.id, "name": u.tool, "args": u.arguments} for u in uses]
    asking = {"content": anthropic(uses)[1]["content"], "tool_calls": calls}
    return [
        {"type": "human", "data": {"content": QUESTION}},
        {"lc": 1, "type": "constructor", "id": ["langchain", "AIMessage"], "kwargs": asking},
        *({"type": "tool", "tool_call_id": u.id, "content": u.result} for u in uses),
        {"type": "ai", "content": ANSWER},
    ]


def pydantic_ai(uses):
    named = [{"tool_name": u.tool, "tool_call_id": u.id} for u in uses]
    calls = [n | {"part_kind": "tool-call", "args": u.arguments} for n, u in zip(named, uses, strict=True)]
    results = [n | {"part_kind": "tool-return", "content": u.result} for n, u in zip(named, uses, strict=True)]
    turns = [
        [{"part_kind": "user-prompt", "content": QUESTION}],
        calls,
        results,
        [{"part_kind": "text", "content": ANSWER}],
    ]
    return [{"kind": ("request", "response")[n % 2], "parts": parts} for n, parts in enumerate(turns)]


def claude_code(uses):
    question, asking, results, answer = anthropic(uses)
    pieces = [asking | {"id": "m1", "content": [block]} for block in asking["content"]]
    return [{"type": m["role"], "sessionId": "s", "message": m} for m in (question, *pieces, results, answer)]


def atif(uses):
    calls = [{"tool_call_id": u.id, "function_name": u.tool, "arguments": u.arguments} for u in uses]
    results = [{"source_call_id": u.id, "content": u.result} for u in uses]
    asking = {"source": "agent", "message": "", "tool_calls": calls, "observation": {"results": results}}
    steps = [{"source": "user", "message": QUESTION}, asking, {"source": "agent", "message": ANSWER}]
    return {"schema_version": "ATIF-v1.6", "session_id": "s", "steps": steps}


def span(name, start, attributes, *, trace="t", parent=None, end=None):
    """Times are in milliseconds."""
    times = {"start_time": start * 10**6, "end_time": (end or start + 1) * 10**6}
    return {
        "name": name,
        "trace_id": trace,
        "span_id": name,
        "parent_span_id": parent,
        **times,
        "attributes": attributes,
    }


def text(role, content):
    return {"role": role, "parts": [{"type": "text", "content": content}]}


def asking(*uses):
    parts = [{"type": "tool_call", "id": u.id, "name": u.tool, "arguments": u.arguments} for u in uses]
    return {"role": "assistant", "parts": parts}


def chat(asked, answered):
    messages = {"gen_ai.input.messages": json.dumps(asked), "gen_ai.output.messages": json.dumps([answered])}
    return {"gen_ai.operation.name": "chat", **messages}


def run(use):
    return {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": use.tool,
        "gen_ai.tool.call.id": use.id,
        "gen_ai.tool.call.arguments": json.dumps(use.arguments),
        "gen_ai.tool.call.result": use.result,
    }


def genai_spans(uses):
    results = {
        "role": "tool",
        "parts": [{"type": "tool_call_response", "id": u.id, "response": u.result} for u in uses],
    }
    return [
        span("answer", 90, chat([text("user", QUESTION), asking(*uses), results], text("assistant", ANSWER))),
        *(span(f"tool{n}", 10 + 2 * n, run(use)) for n, use in enumerate(uses)),
        span("ask", 1, chat([text("user", QUESTION)], asking(*uses))),
    ]


def openinference(uses):
    asked = {"openinference.span.kind": "LLM", "llm.input_messages.0.message.role": "user"}
    asked["llm.input_messages.0.message.content"] = QUESTION
    answered = asked | {"llm.output_messages.0.message.content": ANSWER}
    tools = []
    for n, use in enumerate(uses):
        call = f"llm.output_messages.0.message.tool_calls.{n}.tool_call"
        given = json.dumps(use.arguments)
        asked |= {f"{call}.id": use.id, f"{call}.function.name": use.tool, f"{call}.function.arguments": given}
        ran = {
            "openinference.span.kind": "TOOL",
            "tool.name": use.tool,
            "input.value": given,
            "output.value": use.result,
        }
        tools.append(span(f"tool{n}", 10 + 2 * n, ran))
    return otlp([span("ask", 1, asked), *tools, span("answer", 90, answered)])


def otlp(spans, resource=None):
    def pairs(attributes):
        return [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]

    listed = [
        {"traceId": s["trace_id"], "spanId": s["span_id"], "name": s["name"], "attributes": pairs(s["attributes"])}
        | {"startTimeUnixNano": str(s["start_time"]), "endTimeUnixNano": str(s["end_time"])}
        for s in spans
    ]
    return {"resourceSpans": [{"resource": {"attributes": pairs(resource or {})}, "scopeSpans": [{"spans": listed}]}]}


WRITERS = {
    openai_chat: "openai-chat",
    openai_responses: "openai-responses",
    anthropic: "anthropic",
    gemini: "gemini",
    adk: "gemini",
    langchain: "langchain",
    pydantic_ai: "pydantic-ai",
    claude_code: "claude-code",
    atif: "atif",
    genai_spans: "otel",
    openinference: "otel",
}


def outline(trace):
    """Each step in a word or two, without the decisions."""
    return [
        f"{step['type']} {step.get('text', step.get('tool', ''))}".strip()
        for step in trace["steps"]
        if step["type"] != "decision"
    ]


def steps(trace, kind):
    return [step for step in trace["steps"] if step["type"] == kind]


def total(trace, measure):
    return sum(step.get(measure, 0) for step in trace["steps"])
