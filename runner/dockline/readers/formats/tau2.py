"""The results of tau2-bench. Each simulation is a trace."""

from typing import Any

from dockline.readers.content import text_parts
from dockline.readers.formats import openai_chat
from dockline.readers.node import Node, Reading
from dockline.readers.parts import Part, Parts, measured, problem, unexpected
from dockline.readers.transcript import Transcript
from dockline.text.values import as_text, quote

_FINISHED = ("user_stop", "agent_stop")


def runs_in(record: Node) -> list[Node]:
    if _is_simulation(record):
        return [record]
    return list(record["simulations"]) if any(map(_is_simulation, record["simulations"])) else []


def _is_simulation(node: Node) -> bool:
    return bool(node["task_id"] and node["termination_reason"] and node.first("messages", "ticks", "duration")) and all(
        "turn_idx" in message.members() or "timestamp" in message.members() for message in list(node["messages"])[:1]
    )


def read_run(simulation: Node, default_id: str) -> Reading:
    transcript = Transcript()
    policy = simulation["policy"] or simulation.lineage()[-1]["info"]["environment_info"]["policy"]
    transcript.add(text_parts("system", policy, policy.text))
    if not simulation["messages"].value:
        transcript.add([unexpected(simulation["messages"], "a list of messages")])
    for message in simulation["messages"]:
        transcript.add(read(message))
    if (reason := simulation["termination_reason"]).text not in _FINISHED:
        transcript.add([problem(reason, f"the run did not finish: {quote(reason.value)}")])
    reading = transcript.finish(simulation["id"].label or default_id, simulation)
    facts = (simulation["task_id"], simulation["trial"], simulation["reward_info"]["reward"])
    reading.trace.metadata = {str(fact.key): fact.value for fact in facts if fact}
    return reading


def is_message(value: dict[str, Any]) -> bool:
    return "role" in value and ("requestor" in value or {"turn_idx", "raw_data"} <= value.keys())


def read(message: Node) -> Parts:
    if not isinstance(message.value, dict):
        yield unexpected(message, "a message")
    elif message["role"].text == "tool":
        yield from map(_result, message["tool_messages"] or [message])
    elif message["role"].text == "user":
        # The simulated user has tools and costs of its own. The agent sees neither its calls nor their results.
        if message["content"].value or not message["tool_calls"].value:
            yield from text_parts("user", message, as_text(message["content"].value or ""))
        for made in message["tool_calls"]:
            yield Part("context", made, f"The user called {made['name'].text} {as_text(made['arguments'].value)}")
    else:
        yield from openai_chat.read(message)
        if cost := message["cost"].value:
            yield Part("usage", message, measures=measured(cost=cost))


def _result(message: Node) -> Part:
    content = message["content"].value
    if message["requestor"].text == "user":
        return Part("context", message, f"The user's call returned {as_text(content)}")
    call_id = message.first("id", "tool_call_id").label
    return Part("result", message, content, call_id, failed=bool(message["error"].value))
