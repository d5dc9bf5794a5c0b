"""Reads one conversation: a list of messages, or the request, response, session or state that holds them."""

from collections.abc import Iterator, Sequence

from dockline.readers import streams
from dockline.readers.content import blocks, text_parts
from dockline.readers.formats import claude_code, gemini
from dockline.readers.messages import is_message, is_response, read_message
from dockline.readers.node import Node, Reading, UnreadableError
from dockline.readers.parts import Parts, merge_texts, problem, usage
from dockline.readers.transcript import Transcript
from dockline.text.values import as_text, quote, unwrap

_HISTORIES = (
    *("messages", "traj", "contents", "input", "events", "history", "all_messages", "conversation", "items"),
    *gemini.HISTORIES,
    "uiMessages",
)
_STATES = ("values", "channel_values")
_REQUESTS = (*_STATES, "request", "body", "responses_create_params", "inputs", "request_body", "proxy_server_request")
_LEAD_TO_HISTORIES = frozenset((*_HISTORIES, *_REQUESTS))
_INSTRUCTIONS = ("system", "systemInstruction", "system_instruction", "instructions")
_ANSWERS = (
    *("response", "responses", "output", "outputs", "completion", "result", "answer", "reply"),
    *("final_response", "final_answer", "final_output", "response_body"),
)
_FINALS = (*(key for key in _ANSWERS if key != "result"), "output_text")
_STORED_ELSEWHERE = ("previous_response_id", "cachedContent", "cached_content")


def is_entry(node: Node) -> bool:
    """Whether this is one message or event of a conversation, and not a whole conversation."""
    value = node.value
    if not isinstance(value, dict):
        return False
    is_one = claude_code.is_entry(value) or (is_message(value) and not is_response(value)) or streams.is_chunk(node)
    # A wrapper may have a `role` or a `type` of its own, and a message's blocks may be named `contents`.
    return is_one and (not _histories(node) or ("role" in value and bool(node["contents"][0]["type"])))


def _histories(node: Node) -> list[Node]:
    if not isinstance(node.value, dict) or _LEAD_TO_HISTORIES.isdisjoint(node.value):
        return []
    lists = [node[key].parsed() for key in _HISTORIES if key in node.value]
    found = [held for held in lists if isinstance(held.value, list) and any(map(is_entry, held))]
    return found or [
        held for key in (*_REQUESTS, "input") if key in node.value for held in _histories(node[key].parsed())
    ]


def _responses(node: Node) -> list[Node]:
    if is_response(node.value):
        return [node]
    for key in _ANSWERS if isinstance(node.value, dict) else ():
        if key in node.value and (found_messages := _messages_in(node[key])):
            return found_messages
    return []


def is_whole(node: Node) -> bool:
    """Whether this record holds a whole conversation."""
    return is_response(node.value) or bool(_histories(node) or _responses(node))


def read_whole(node: Node, default_id: str, only: str | None) -> Reading:
    """Reads a record that holds a whole conversation. `only` restricts its messages to one format."""
    histories, responses = _histories(node), _responses(node)
    if len(histories) > 1:
        names = " and ".join(quote(history.key) for history in histories)
        raise UnreadableError(node.problem(f"holds both {names}; choose one with --at"))
    request = (histories[0].parent if histories else node.first(*_REQUESTS)) or node
    messages = [message for history in histories for message in history]
    was_answered = bool(responses)
    transcript = Transcript()
    transcript.add(instructions(request))
    if not histories:
        transcript.add(text_parts("user", request["input"], request["input"].text) if request["input"].text else ())
        transcript.partial = not request["input"].text
    elif len(responses) >= len(messages) and list(map(_content_of, responses[: len(messages)])) == list(
        map(_content_of, messages)
    ):
        # A graph's output repeats its input.
        messages = []
    elif responses and responses[-1].value == messages[-1].value:
        responses = []
    transcript.partial |= bool(request.first(*_STORED_ELSEWHERE) or request["conversation"].text)
    _add_all(transcript, messages + responses, only)
    if histories:
        transcript.add(_final_answers(node, (messages + responses)[-1]))
    if not is_response(node.value):
        transcript.totals |= next((part.measures for part in usage(node["usage"])), {})
    if run_error := _run_error(node, is_answered=was_answered):
        transcript.add([problem(node, f"the run did not finish: {quote(run_error, 300)}")])
    own_id = node.first("id", "custom_id", "trace_id").label if histories else None
    return transcript.finish(own_id or default_id, node)


def _content_of(message: Node) -> object:
    """A message's content in a form that can be compared across formats."""
    parts = (part for part in merge_texts(read_message(message)) if part.kind != "usage")
    return [(part.kind, part.value, part.id, part.kind == "call" and part.tool) for part in parts]


def _run_error(wrapper: Node, *, is_answered: bool) -> object:
    """The error that ended the run, if any. tau-bench has it under `info`.

    `result` may be a grader's, so it counts only in the form that Anthropic's batches use.
    """
    held = filter(wrapper.value.__contains__, _ANSWERS)
    keys = [key for key in held if key != "result" or wrapper[key]["type"].text == "errored"]
    answers = [] if is_answered else [wrapper[key].parsed() for key in keys]
    holders = [wrapper["info"], wrapper, *answers, *(answer["body"] for answer in answers)]
    refused = [each for each in answers if isinstance(code := each["status_code"].value, int) and code >= 400]
    return next(filter(None, [*(holder["error"].value for holder in holders), *(each.value for each in refused)]), None)


def _final_answers(wrapper: Node, last: Node) -> Parts:
    """The final answers that a wrapper holds beside its messages, except those that the last message repeats."""
    if not (answers := list(_answers_in(wrapper))):
        return
    known = [unwrap(part.value.strip()) for part in merge_texts(read_message(last)) if part.kind == "reply"]
    for answer in answers:
        value = unwrap(answer.text.strip() or answer.value)
        if value and isinstance(value, str | dict | list) and value not in known and not _messages_in(answer):
            known.append(value)
            yield from text_parts("reply", answer, as_text(answer.value))


def _answers_in(wrapper: Node) -> Iterator[Node]:
    for key in filter(wrapper.value.__contains__, (*_FINALS, *_STATES)):
        held = wrapper[key]
        # Under a name that is not "final", an object may be a graph's state or a run's metrics.
        is_state = isinstance(held.value, dict | list) and not key.startswith("final")
        has_messages = bool(_messages_in(held))
        if has_messages or not is_state:
            yield held
        if held["messages"] or (is_state and not has_messages):
            yield held.first(*_FINALS, "content", "text")


def _wraps_message(answer: Node) -> bool:
    return bool(answer["message"]["role"]) and not is_response(answer.value) and not is_entry(answer)


def _messages_in(answer: Node) -> list[Node]:
    held = answer.parsed()
    held = held.first("body", "messages") or (held["message"] if _wraps_message(held) else held)
    return list(held) if any(is_response(item.value) or is_entry(item) for item in held) else []


def read_entries(entries: Sequence[Node], at: Node, trace_id: str, only: str | None) -> Reading:
    """Reads a list of messages or events as one conversation."""
    transcript = Transcript()
    _add_all(transcript, entries, only)
    has_only_responses = all(
        is_response(entry.value) or streams.is_chunk(entry) or streams.is_skipped(entry) for entry in entries
    )
    transcript.partial |= has_only_responses
    return transcript.finish(trace_id, at, entries)


def instructions(request: Node) -> Parts:
    given = request.first(*_INSTRUCTIONS) or request["config"].first(*_INSTRUCTIONS)
    if given["parts"]:
        yield from gemini.content(given, "system")
    elif any(is_message(item.value) for item in given):
        yield from (part for item in given for part in read_message(item))
    elif isinstance(given.value, str | list):
        yield from blocks("system", given)


def _add_all(transcript: Transcript, entries: Sequence[Node], only: str | None) -> None:
    is_claude_session = any(isinstance(entry.value, dict) and claude_code.is_turn(entry.value) for entry in entries)
    if only == "claude-code" or (only is None and is_claude_session):
        claude_code.read(entries, transcript)
        return
    for message in streams.assembled(entries):
        transcript.add(read_message(message, only))
