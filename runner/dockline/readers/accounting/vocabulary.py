"""What the keys and type tags of logs mean, in any format and any spelling."""

import re
from functools import lru_cache
from string import digits
from typing import Literal, NamedTuple

# What a key or a tag says about an object. A "run" is a call only if it has an input, and a "tool" only if it
# also returned something. A "component" has a name and arguments as its settings.
Hint = Literal["call", "built-in call", "run", "tool", "component", "result", "reply", "text", "other"]

TAGS = ("type", "part_kind", "kind", "run_type", "span_type", "block_type", "event", "event_type", "method")
_SPEAKERS = ("role", "speaker", "sender", "author", "from")
_TOOL_NAMES = ("tool_name", "function_name", "recipient_name", "tool", "function")
# A name beside one of these is a call. Settings and definitions have the other words too.
_CALL_ARGUMENTS = (
    *("arguments", "args", "tool_input", "tool_args", "tool_arguments", "tool_kwargs", "action_input"),
    *("input_parameters", "params_as_json"),
)
_INPUTS = ("input", "inputs", "parameters", "params", "kwargs")
_RETURNED = ("output", "result", "response", "return_value", "tool_output", "tool_result", "observation")
_OUTPUTS = ("content", *_RETURNED, "outputs", "results", "artifact", "tools")
_IDS = ("tool_call_id", "tool_use_id", "call_id", "tool_id", "id")
_TEXTS = ("content", "contents", "text", "message", "parts", "blocks", "value")
_REPLY_WORDS = ("response", "reply", "answer", "message")
_WRAPPERS = ("data", "kwargs", "payload", "delta")

_HOLDERS: dict[Hint, re.Pattern[str]] = {
    "call": re.compile(
        r"((invalid|server|mcp|hosted|pending)_)?(tool|function|mcp)_?(call|use|invocation|execution|run)s?|"
        r"(used|called|invoked|executed)_(tools|functions)|(tools|functions)_(used|called|invoked|executed)|"
        r"executable_code|action_group_invocation_input"
    ),
    "tool": re.compile(r"tools|calls|(agent_)?actions"),
    "component": re.compile(r"model|llm|solver|dataset|job|app"),
    "result": re.compile(r"(tool|function)_(result|response)s?"),
}
_TAG_HINTS: dict[Hint, re.Pattern[str]] = {
    "result": re.compile(r".*(tool|function|call)_(result|return|response|output)|tool_message"),
    "call": re.compile(
        r".*(tool|function|mcp)s?_?(call|use|invocation)(_(chunk|start|end|request|part))?|on_tool_start|"
        r"tool_(called|invoked|executed|execution|start|started)"
    ),
    "built-in call": re.compile(r"(?!(llm|model|api|chat|http|rpc|phone|voice|video|(in|out)bound)_).*_call"),
    "run": re.compile(r"tool|function"),
    "reply": re.compile(r"ai|assistant|(ai|assistant|agent)_?message(_chunk)?|output_text"),
    "text": re.compile(r"text|message|constructor|"),
}
_SPEAKER_HINTS: dict[str, Hint] = {
    **dict.fromkeys(("assistant", "ai", "model", "bot", "agent", "gpt"), "reply"),
    **dict.fromkeys(("tool", "function"), "result"),
}
# What a tool returned, how tools and prompts are defined, what the model only thought, and an evaluation's data.
_NOT_SEARCHED = re.compile(
    r"tool_use_result|.*schema|.*examples|tool_choice|logprobs|expected.*|ground_truth.*|reference(_.*)?|gold(en)?(_.*)?|"
    r"evaluation_criteria|reward_info|thinking|reasoning_(content|text|details)|ideal(_.*)?|.*template|few_?shots?|"
    r"demos|(.*_)?feedbacks?|corrections?|scores|assessments|evaluators|scorers|judges?|graders?"
)
# The attributes that say what a span is, and those of a tool's span that hold its name, id and data.
_SPAN_KINDS = ("openinference_span_kind", "gen_ai_operation_name", "traceloop_span_kind", "ai_operation_id")
_SPAN_NAMES = ("gen_ai_tool_name", "ai_tool_call_name", "traceloop_entity_name")
_SPAN_IDS = ("gen_ai_tool_call_id", "ai_tool_call_id")
_SPAN_DATA = re.compile(r"(.*_)?(input|output|arguments|args|result|response)(_value)?")
_FLAT_NAME = re.compile(r"(.*(?:tool_?calls?|function_call)[._](?:[\w.]*\.)?)name")
_REPLIES = tuple(f"{who}_{what}" for who in ("assistant", "agent", "bot", "ai") for what in _REPLY_WORDS)


class Layout(NamedTuple):
    """The keys of an object, sorted by what they mean. `members` has each key to search, with its hint."""

    members: tuple[tuple[str, Hint | None], ...]
    is_plain: bool
    tags: tuple[str, ...]
    speakers: tuple[str, ...]
    names: tuple[str, ...]
    ids: tuple[str, ...]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    # The outputs that can only be what something returned, and the keys whose names make a text a reply.
    returned: tuple[str, ...]
    replies: tuple[str, ...]
    texts: tuple[str, ...]
    wrappers: tuple[str, ...]
    # The keys of calls that are spelled as attributes: `tool_calls.0.name`, `tool_calls.0.arguments`.
    flat_calls: tuple[tuple[str, str], ...]
    # Its keys alone make it a call, a note of what a tool returned, or a model's answer.
    is_call: bool
    is_outcome: bool
    is_answer: bool
    # For the attributes of a span: the keys that say its kind, and those that are data if that is a tool.
    span_kinds: tuple[str, ...]
    span_data: tuple[str, ...]
    # It is a request, whose `function_call` chooses a function.
    is_request: bool
    # It has a description, and nothing that only a call has.
    is_definition: bool
    # It is a call if its id is a call's. The Claude Agent SDK's blocks have no type.
    is_bare_block: bool


@lru_cache(maxsize=8192)
def snake_case(word: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[-./ ]", "_", word).lower()


@lru_cache(maxsize=8192)
def _key_hint(key: str) -> Hint | Literal["skip"] | None:
    word = snake_case(key)
    if _NOT_SEARCHED.fullmatch(word):
        return "skip"
    return next((hint for hint, pattern in _HOLDERS.items() if pattern.fullmatch(word)), None)


@lru_cache(maxsize=1024)
def tag_hint(tag: str) -> Hint:
    word = snake_case(tag[:80])
    return next((hint for hint, pattern in _TAG_HINTS.items() if pattern.fullmatch(word)), "other")


def speaker_hint(speaker: str) -> Hint | None:
    return _SPEAKER_HINTS.get(speaker.lower())


@lru_cache(maxsize=1024)
def layout_of(keys: tuple[str, ...]) -> Layout:
    """Logs repeat a few layouts millions of times, so each is worked out once."""
    words = {snake_case(key): key for key in keys}

    def among(*wanted: str) -> tuple[str, ...]:
        return tuple(words[word] for word in wanted if word in words)

    tags, speakers, inputs = among(*TAGS), among(*_SPEAKERS), among(*_CALL_ARGUMENTS, *_INPUTS)
    tool_names = among(*_TOOL_NAMES, *(["action"] if "action_input" in words else []))
    is_named_call = "name" in words and among(*_CALL_ARGUMENTS) and "description" not in words
    is_call = bool(is_named_call or (tool_names and inputs) or ("tool_call_id" in words and inputs))
    is_bare_block = words.keys() == {"id", "name", "input"}
    span_kinds = among(*_SPAN_KINDS)
    is_answer = "finish_reason" in words or {"kind", "parts", "model_name"} <= words.keys()
    flat_calls = tuple((key, f"{found[1]}arguments") for key in keys if (found := _FLAT_NAME.fullmatch(key)))
    # DSPy numbers the keys of each step.
    flat_calls += tuple((key, key.replace("name", "args")) for key in keys if key.rstrip(digits) == "tool_name_")
    is_request = not words.keys().isdisjoint(("functions", "messages", "model", "temperature"))
    is_outcome = bool(among("tool_name", "tool") and among(*_RETURNED)) and not is_call and not is_request
    replies = among(*_REPLIES)
    is_marked = tags or speakers or flat_calls or span_kinds or replies
    return Layout(
        members=tuple((key, hint) for key in keys if (hint := _key_hint(key)) != "skip"),
        is_plain=not (is_marked or is_call or is_outcome or is_answer or is_bare_block),
        tags=tags,
        speakers=speakers,
        names=tool_names + among(*_SPAN_NAMES, "name", *(["action"] if inputs and among(*_RETURNED) else [])),
        ids=among(*_IDS, *_SPAN_IDS),
        inputs=inputs,
        outputs=among(*_OUTPUTS),
        returned=among(*_RETURNED),
        replies=replies,
        texts=among(*_TEXTS),
        wrappers=among(*_WRAPPERS),
        flat_calls=flat_calls,
        is_call=is_call,
        is_outcome=is_outcome,
        is_answer=is_answer,
        span_kinds=span_kinds,
        span_data=tuple(key for word, key in words.items() if span_kinds and _SPAN_DATA.fullmatch(word)),
        is_request=is_request,
        is_definition="description" in words and not among(*_IDS[:-1], *_OUTPUTS, *_CALL_ARGUMENTS),
        is_bare_block=is_bare_block,
    )
