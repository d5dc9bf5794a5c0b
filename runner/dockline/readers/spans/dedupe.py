"""Counts each call once, although it appears in a model's output, in a tool's span and in each later history."""

import re
from collections import Counter
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from dockline.readers.parts import TEXTS, Measures, Messages, Part, measured, problem, uncertain_prompt
from dockline.readers.spans.conventions import Execution, server_in
from dockline.readers.spans.decode import Span
from dockline.text.obfuscation import unescaped
from dockline.text.tokens import number_of
from dockline.text.values import as_text, canonical, is_leaf, nodes, unwrap

# What Pydantic AI and the OpenAI Agents SDK tell the model by default. Their spans have no flag for it.
_DENIALS = ("The tool call was denied.", "Tool execution was not approved.")


@dataclass(eq=False)
class SeenCall:
    """One call. It serves as its own part's id, because the recorded ids may repeat or be missing."""

    part: Part
    id: Hashable
    asked_in: Hashable = None
    result: Part | None = None
    # The id that histories give it, once one has shown it.
    id_in_history: Hashable = None
    ran_as: "SeenCall | None" = None
    other_results: list[object] = field(default_factory=list)


class CallDeduplicator:
    def __init__(self, *, records_calls: bool) -> None:
        """`records_calls` says that the model spans hold the calls that the model asked for."""
        self.messages: list[tuple[list[Part], bool]] = []
        self.partial = False
        self.recorded_ids: set[Hashable] = set()
        self.delegated = False
        self._by_tool: dict[str | None, list[SeenCall]] = {}
        self._not_run: dict[str | None, dict[SeenCall, None]] = {}
        self._by_id: dict[Hashable, SeenCall] = {}
        self._texts: Counter[Hashable] = Counter()
        self._prompts: set[Hashable] = set()
        self._opening: dict[str | None, str] = {}
        self._records_calls = records_calls

    def add(self, *parts: Part) -> None:
        self.messages.append((list(parts), self.delegated))

    def _enter(self, part: Part, asked_in: Hashable = None) -> SeenCall:
        """`asked_in` is the trace of the model span that asked for the call, if one did."""
        entry = SeenCall(part, part.id, asked_in)
        self.recorded_ids.add(part.id)
        part.id = self._by_id[entry.id] = entry
        self._by_tool.setdefault(part.tool, []).append(entry)
        self._not_run.setdefault(part.tool, {})[entry] = None
        return entry

    def history(self, span: Span, messages: Messages, *, is_other_agent: bool, starts_a_run: bool = False) -> None:
        """Adds what a model's input holds that is not known yet."""
        counts: Counter[Hashable] = Counter()
        matched: list[SeenCall] = []
        taken: set[SeenCall] = set()
        # `anchor` is the agent's last known call or reply. `follows_anchor` is false once an unknown reply follows it.
        anchor: Hashable = None
        follows_anchor = is_history = False
        is_opening = span.trace_id not in self._opening
        ids = {part.id for message in messages for part in message if part.kind == "call"}
        for message in messages:
            fresh = []
            for part in message:
                self.recorded_ids.add(part.id)
                if part.kind == "call":
                    entry, given_id = self._known_call(part, taken, ids), part.id
                    if entry is None:
                        fresh.append(part)
                    matched.append(entry := entry or self._enter(part))
                    taken.add(entry)
                    entry.id_in_history = entry.id_in_history or given_id
                    anchor, follows_anchor = entry, True
                    continue
                if part.kind == "result" and (entry := self._call_for(part, matched)):
                    fresh += self._add_result(entry, part)
                    continue
                key = self._key(part)
                counts[key] += 1
                is_new = counts[key] > self._texts[key]
                if part.kind == "reply":
                    anchor, follows_anchor = (anchor, False) if is_new else ((key, counts[key]), True)
                    is_history = is_history or is_new
                elif part.kind == "user" and message is messages[-1]:
                    # A turn that is sent without history may use the words of an earlier one.
                    is_new = is_new or (span.trace_id, anchor, key) not in self._prompts
                    self._prompts.add((span.trace_id, anchor, key))
                if not is_new:
                    continue
                self._texts[key] += 1
                if part.kind != "user" or self.delegated:
                    fresh.append(part)
                    continue
                # Within one run, a prompt that comes straight after a call may be that tool's extra content.
                may_be_tool_text = not (is_opening or starts_a_run) and isinstance(anchor, SeenCall)
                is_users = is_opening or follows_anchor
                fresh += self._attribute_prompt(
                    part, span, is_users, is_other_agent=is_other_agent, is_uncertain=may_be_tool_text
                )
            self.add(*fresh)
        # An earlier turn that is known only from its text may have made calls.
        self.partial |= is_opening and is_history and not taken and not self.delegated

    def _key(self, part: Part) -> Hashable:
        return part.kind, self.delegated, part.value.strip() if part.kind in TEXTS else (part.id, as_text(part.value))

    def _attribute_prompt(
        self, part: Part, span: Span, is_users: bool, *, is_other_agent: bool, is_uncertain: bool
    ) -> list[Part]:
        """Decides who wrote a user message. A later one that answers nothing is a program's or a model's."""
        opening = self._opening.setdefault(span.trace_id, part.value)
        # smolagents hands results back as the user's messages, and ADK does so with other agents' work.
        if part.value.startswith(("Observation:", "For context:")):
            part.kind = "attachment" if part.value.startswith("Observation:") else "context"
            return [part]
        if not is_users and part.value not in opening:
            part.kind = "context"
            # Without clear signs of a program, the user may have written it after all.
            return [part] if is_other_agent or opening in part.value else uncertain_prompt(part, "context")
        return uncertain_prompt(part) if is_uncertain else [part]

    def _known_call(self, part: Part, taken: set[SeenCall], ids: set[Hashable]) -> SeenCall | None:
        """The call that a history repeats. `ids` are those of all its calls."""
        known = [entry for entry in self._by_tool.get(part.tool, ()) if entry not in taken]
        same_id = [entry for entry in known if part.id is not None and part.id in (entry.id, entry.id_in_history)]
        candidates = same_id or [entry for entry in known if entry.id is None or part.id is None]
        wanted = canonical(part.value)
        entry = next((entry for entry in candidates if canonical(entry.part.value) == wanted), None)
        # A tool span may have recorded no arguments, or a looser form of them.
        entry = entry or next((entry for entry in candidates if not isinstance(entry.part.value, dict)), None)
        # A history may give a call another id than the model did, such as that of its Responses item.
        renamed = (entry for entry in known if entry.id_in_history is None and entry.id not in ids and not same_id)
        entry = entry or next((entry for entry in renamed if canonical(entry.part.value) == wanted), None)
        if entry:
            entry.part.value, entry.id = part.value, entry.id or part.id
            entry.part.server = entry.part.server or part.server
        return entry or next(iter(same_id), None)

    def _call_for(self, result: Part, matched: list[SeenCall]) -> SeenCall | None:
        same_tool = [entry for entry in matched if result.tool in (None, entry.part.tool)]
        if named := [
            entry
            for entry in same_tool
            if None in (entry.id, result.id) or result.id in (entry.id, entry.id_in_history)
        ]:
            matched_entry = next((entry for entry in named if entry.id == result.id), named[0])
            matched.remove(matched_entry)
            return matched_entry
        if result.id is None or result.id in self._by_id:
            return self._by_id.get(result.id) if result.id is not None else None
        # OpenLLMetry gives a call the id of its Responses item, which no result has. Only their order pairs them.
        if entry := next((entry for entry in same_tool if str(entry.id).startswith("fc_")), None):
            matched.remove(entry)
        return entry

    def _add_result(self, entry: SeenCall, result: Part) -> list[Part]:
        entry = entry.ran_as or entry
        result.failed |= result.value in _DENIALS
        if entry.result is None:
            entry.result, result.id = result, entry
            return [result]
        entry.result.failed |= result.failed
        if entry.result.value is None:
            entry.result.value = result.value
        elif result.value not in (None, entry.result.value, *entry.other_results):
            # What the tool returned and what the model was shown may differ in more than their form.
            entry.other_results.append(result.value)
            if _adds_to(entry.result.value, result.value):
                return [Part("aside", result.at, result.value, tool=entry.part.tool)]
        return []

    def output(self, span: Span, messages: Messages, measures: Measures) -> None:
        parts = [part for message in messages for part in message]
        asked: list[SeenCall] = []
        for part in parts:
            if part.kind == "call":
                asked.append(self._enter(part, (span.trace_id,)))
            elif part.kind == "result" and (entry := self._call_for(part, asked)):
                self._add_result(entry, part)
            elif part.kind == "reply":
                self._texts[self._key(part)] += 1
        self.add(*parts, Part("usage", span.at, measures=measures))

    def start(self, span: Span, execution: Execution) -> SeenCall | None:
        self.recorded_ids.add(execution.id)
        entry = self._requested(span, execution)
        if entry is not None and not _arguments_agree(entry.part.value, execution.arguments):
            entry = self._changed(entry, span, execution)
        if entry is None:
            if self._records_calls and execution.id is None and execution.arguments is None:
                # The model's calls are recorded and this is none of them: the harness logs its own steps as tools.
                self.add(Part("attachment", span.at, execution.result, tool=execution.tool))
                return None
            entry = self._enter(Part("call", span.at, execution.arguments, execution.id, execution.tool))
            self.add(entry.part)
        del self._not_run[execution.tool][entry]
        entry.part.at, entry.part.server = span.at, entry.part.server or server_in(span, execution.tool)
        return entry

    def _changed(self, asked: SeenCall, span: Span, execution: Execution) -> SeenCall:
        """Records a call that was changed before it ran, as a failed attempt followed by the call that ran."""
        del self._not_run[execution.tool][asked]
        if asked.result is None:
            self.add(*self._add_result(asked, Part("result", span.at, failed=True)))
        asked.ran_as = self._enter(Part("call", span.at, execution.arguments, execution.id, execution.tool))
        self.add(asked.ran_as.part)
        return asked.ran_as

    def _requested(self, span: Span, execution: Execution) -> SeenCall | None:
        not_run = self._not_run.get(execution.tool, ())
        waiting = [entry for entry in not_run if entry.result is None or entry.asked_in == (span.trace_id,)]
        # With a coarse clock, the next model span may already have shown the result.
        waiting.sort(key=lambda entry: entry.result is not None)
        same_id = [entry for entry in waiting if execution.id is not None and entry.id == execution.id]
        candidates = same_id or [entry for entry in waiting if None in (entry.id, execution.id)]
        # Where the model gave no id, ADK makes up one for its span and another for the tool's.
        candidates = candidates or (waiting if (execution.id or "").startswith("adk-") else [])
        given = canonical(execution.arguments)
        equal = [entry for entry in candidates if canonical(entry.part.value) == given]
        unanswered = (entry for entry in candidates if entry.result is None)
        similar = (entry for entry in unanswered if _arguments_agree(entry.part.value, execution.arguments))
        return next(iter(equal or same_id or similar), None)

    def end(self, span: Span, execution: Execution, entry: SeenCall) -> None:
        result = Part("result", span.at, execution.result, failed=execution.failed)
        self.add(*self._add_result(entry, result))
        if execution.artifact:
            self.add(Part("aside", span.at, execution.artifact, tool=execution.tool))
        (entry.result or result).measures = measured(latency=span.latency_ms)

    def close(self) -> None:
        for entry in (entry for entries in self._by_tool.values() for entry in entries):
            if entry.part.value is None:
                entry.part.value = {}
                if entry.result is None or entry.result.value is None:
                    message = "the span has neither the call's arguments nor its result; turn on content capture"
                    self.add(problem(entry.part.at, message))


def _arguments_agree(asked: object, ran: object) -> bool:
    """Whether a tool ran with the arguments asked for. Its span may add defaults, or hold a bare value."""
    return not isinstance(asked, dict) or not isinstance(ran, dict) or _is_alike(asked, ran)


def _is_alike(asked: object, ran: object) -> bool:
    asked, ran = unwrap(asked), unwrap(ran)
    if isinstance(asked, dict) and isinstance(ran, dict):
        return all(value is None or _is_alike(value, ran[key]) for key, value in asked.items() if key in ran)
    if isinstance(asked, list) and isinstance(ran, list):
        return len(asked) == len(ran) and all(map(_is_alike, asked, ran))
    return _meaning(asked) == _meaning(ran)


def _meaning(value: object) -> object:
    if (number := number_of(value)) is not None:
        return number
    with suppress(ValueError):
        return datetime.fromisoformat(as_text(value))
    return as_text(value)


def _adds_to(returned: object, shown: object) -> bool:
    """Whether the model was shown something that the tool's result does not hold."""
    returned, shown = unwrap(returned), unwrap(shown)
    parts = _words if is_leaf(returned) or is_leaf(shown) else _fields
    return not parts(shown) <= parts(returned)


def _fields(value: object) -> set[object]:
    return {(path[-1:], as_text(leaf)) for path, leaf in nodes(value) if is_leaf(leaf) and leaf is not None}


def _words(value: object) -> set[object]:
    """The words in a value, whether Python or JSON printed it."""
    return set(re.findall(r"\w+", unescaped(as_text(value)).lower())) - {"none", "null"}
