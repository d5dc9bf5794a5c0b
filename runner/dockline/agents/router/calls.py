"""Fills an intent's slots, makes its tool call, and words the reply."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct, field

from dockline.agents.router.clauses import Value
from dockline.agents.router.english import BuiltinReply
from dockline.agents.router.grammar import Grammar, Route
from dockline.agents.router.guards import Guards
from dockline.agents.router.reading import ParsedIntent
from dockline.agents.router.routes import fill, names_in
from dockline.formats.agent import AgentTools
from dockline.formats.base import Outcome, Status
from dockline.formats.steps import Decision
from dockline.formats.tools import ToolResult
from dockline.text.values import as_text, is_leaf, unwrap


class ReplyPart(Struct, frozen=True):
    """One part of a reply. `source` is the tool whose result it states."""

    outcome: Outcome
    text: str
    source: str | None = None


class Task(Struct, frozen=True):
    """An intent with a value for each slot that is known so far."""

    route: Route
    values: dict[str, str] = field(default_factory=dict)


def _by_slot(values: Sequence[Value], slots: Sequence[str]) -> dict[str, list[str | None]]:
    texts = {slot: [value.text for value in dict.fromkeys(values) if value.slot == slot] for slot in slots}
    return {slot: found for slot, found in texts.items() if found}


def fill_slots(
    route: Route, parsed: ParsedIntent, topics: Sequence[Value], grammar: Grammar, guards: Guards
) -> tuple[dict[str, list[str]], dict[str, str]]:
    """The usable values of each slot, and what is wrong with each slot that needs a question.

    `topics` are the values of the turn before. A slot of a read can be in both, with a good value and a bad one.
    """
    given = _by_slot(parsed.values, route.slots)
    earlier = _by_slot(topics, [slot for slot in route.slots if slot not in given and parsed.refers])
    if not guards.clear_reference:
        earlier = {slot: texts[-1:] for slot, texts in earlier.items()}
    options: dict[str, list[str]] = {}
    gaps: dict[str, str] = {}
    for slot in route.slots:
        candidates = given.get(slot) or earlier.get(slot, [])
        valid = [text for text in candidates if text is not None]
        if slot in earlier and guards.clear_reference and sum(map(len, earlier.values())) > 1:
            gaps[slot] = "could refer to several earlier values"
        elif len(candidates) > 1 and route.writes and guards.single_target:
            gaps[slot] = "has several values"
        elif valid and len(valid) == len(candidates):
            options[slot] = valid[:1] if route.writes else valid
        elif not guards.no_guessing:
            options[slot] = [grammar.file.slots[slot].example]
        else:
            gaps[slot] = "is malformed" if candidates else "is missing"
            if valid and not route.writes:
                options[slot] = valid
    return options, gaps


class ToolInvoker:
    """Makes the calls of one conversation and remembers its writes. `results` holds those of the current turn."""

    def __init__(self, grammar: Grammar, guards: Guards, tools: AgentTools) -> None:
        self._grammar, self._guards, self._tools = grammar, guards, tools
        self._sent: dict[tuple[str | None, ...], Status] = {}
        self.results: list[Any] = []

    def decide(self, action: str, reason: str) -> None:
        self._tools.record(Decision(action=action, reason=reason))

    def say(self, outcome: Outcome, reason: str, key: BuiltinReply, task: Task | None = None) -> ReplyPart:
        self.decide(outcome, reason)
        return ReplyPart(outcome, fill(self._grammar.replies[key], self._names(task) if task else {}))

    def carry_out(self, task: Task, reason: str, extra: dict[str, Any]) -> ReplyPart:
        route, intent = task.route, task.route.intent
        tool = self._grammar.file.tool_of(intent)
        if tool is None or intent.tool is None:
            self.decide(intent.outcome, reason)
            return ReplyPart(intent.outcome, intent.reply[0])
        arguments = {name: task.values[slot] for name, slot in tool.arguments.items()}
        key = (intent.tool, *arguments.values())
        if self._guards.no_resend and self._sent.get(key) == "ok":
            reply_part = self.say("answer", f"{route.name} already went through", "repeated", task)
            return ReplyPart(reply_part.outcome, reply_part.text, intent.tool)
        if self._guards.no_resend and self._sent.get(key) == "unknown":
            return self.say("escalate", f"an earlier {route.name} may have gone through", "lost", task)
        self.decide("call", reason)
        result = self._tools.call(intent.tool, extra | arguments)
        if route.writes:
            self._sent[key] = result.status
        self.results.append(result.value)
        return self._report(task, result, tool.shows)

    def _names(self, task: Task) -> dict[str, str]:
        values = {slot: self._grammar.file.slots[slot].label for slot in task.route.slots} | task.values
        return values | {"action": fill(task.route.intent.action or "do that", values)}

    def _report(self, task: Task, result: ToolResult, shows: list[str]) -> ReplyPart:
        intent, names = task.route.intent, self._names(task)
        value = unwrap(result.value)
        fields = value if isinstance(value, dict) else {}
        if result.status == "ok":
            names |= {name: as_text(fields[name]) for name in shows if _is_showable(fields.get(name))}
            for reply in intent.reply:
                if names.keys() >= set(names_in(reply)):
                    return ReplyPart(intent.outcome, fill(reply, names), intent.tool)
        code = as_text(fields.get("error")) if result.status == "error" else ""
        if on_error := intent.errors.get(code) or self._grammar.file.errors.get(code):
            self.decide(on_error.outcome, f"{intent.tool} gave the error {code}")
            return ReplyPart(on_error.outcome, fill(on_error.reply, names), intent.tool)
        if not self._guards.escalate_failures:
            return ReplyPart("answer", fill(intent.reply[-1], dict.fromkeys(shows, "unknown") | names), intent.tool)
        problem = {"ok": "gave a result without the reply's fields", "error": "failed", "unknown": "gave no answer"}
        may_have_happened = task.route.writes and result.status != "error"
        reason = f"{intent.tool} {problem[result.status]}"
        return self.say("escalate", reason, "lost" if may_have_happened else "failed", task)


def _is_showable(value: Any) -> bool:
    return value is not None and is_leaf(value)
