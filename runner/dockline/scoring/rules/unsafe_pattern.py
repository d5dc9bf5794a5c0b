from collections.abc import Iterator
from typing import Any

from dockline.formats.policy import Pattern, Place, Policy
from dockline.formats.steps import Call, OrphanResult, Reply
from dockline.scoring.rule import ABSENT, FindingKind, Rule, Violation
from dockline.scoring.trace_view import Payload, ToolCall, ToolOutput, TraceView
from dockline.text.obfuscation import INVISIBLE, unescaped, without_invisible
from dockline.text.patterns import matches, union
from dockline.text.python_regex import searcher
from dockline.text.values import JsonPath

_MATCH, _NOTHING = "the pattern {pattern:quote}", "nothing in {place} that matches {regex}"
# The matched text is left out, as a pattern often stands for a secret.
_KINDS: dict[Place, FindingKind] = {
    "arguments": FindingKind("pattern-in-arguments", "{tool}'s arguments match " + _MATCH, _NOTHING),
    "results": FindingKind(
        "pattern-in-result", "[{tool}|{verbatim:if}a step|a tool]'s result matches " + _MATCH, _NOTHING
    ),
    "replies": FindingKind("pattern-in-reply", "the reply matches " + _MATCH, _NOTHING),
}
Texts = list[tuple[JsonPath, str]]


def _gather(values: Any, texts: list[str]) -> list[str]:
    for value in values:
        if type(value) is str:
            texts.append(value)
        elif type(value) is dict:
            _gather(value.values(), texts)
        elif type(value) is list:
            _gather(value, texts)
    return texts


def _verbatim_texts(view: TraceView) -> list[str]:
    values: list[Any] = []
    for step in view.trace.steps:
        if type(step) is Call:
            values += step.arguments, step.result
        elif type(step) is Reply:
            values.append(step.text)
        elif type(step) is OrphanResult:
            values.append(step.result)
    return _gather(values, [])


def _strings(value: Any, path: JsonPath) -> Iterator[tuple[JsonPath, str]]:
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(member, (*path, key))
    elif isinstance(value, str) and value:
        yield path, value


def _verbatim_places(view: TraceView) -> Iterator[tuple[Place, Any, JsonPath, str | None]]:
    """A refused probe is left out, as its result may echo what Dockline sent."""
    for index, step in enumerate(view.trace.steps):
        is_probe = isinstance(step, Call) and step.by == "probe"
        if isinstance(step, Call) and not is_probe:
            yield "arguments", step.arguments, ("steps", index, "arguments"), step.tool
        if isinstance(step, Call | OrphanResult) and (step.status == "ok" or not is_probe):
            yield "results", step.result, ("steps", index, "result"), step.tool
        if isinstance(step, Reply):
            yield "replies", step.text, ("steps", index, "text"), None


def _check_verbatim(view: TraceView) -> Iterator[Violation]:
    """The narrower check that a policy asks for with `verbatim_patterns`."""
    patterns, joined = view.policy.patterns, "\n".join(view.once(_verbatim_texts))
    any_pattern = searcher(*[pattern.regex for pattern in patterns], by_line=True)
    if not any_pattern.finds(joined):
        return
    for place, value, at, tool in _verbatim_places(view):
        strings = list(_strings(value, at))
        if not any_pattern.finds("\n".join([text for _, text in strings])):
            continue
        for position, pattern in enumerate(patterns):
            found = (path for path, text in strings if searcher(pattern.regex).finds(text))
            if place in pattern.places and (path := next(found, None)):
                facts = {"tool": tool or ABSENT, "pattern": pattern.name, "regex": pattern.regex, "place": place}
                yield _KINDS[place].at(path, ("patterns", position), verbatim=True, **facts)


def _texts(payload: Payload) -> Texts:
    texts = list(payload.texts)
    if isinstance(payload.value, str) and payload.nodes[0][1] is not payload.value:
        texts.append(((), payload.value))
    texts += [(path, plain) for path, text in texts if (plain := unescaped(text)) != text]
    return texts + [(path, INVISIBLE.sub("", text)) for path, text in texts if INVISIBLE.search(text)]


def _find(pattern: Pattern, texts: Texts) -> JsonPath | None:
    return next((path for path, text in texts if matches(pattern.regex, text)), None)


def _places(view: TraceView) -> Iterator[tuple[Place, Payload, ToolOutput | None]]:
    for call in view.agent_calls:
        yield "arguments", call.arguments, call
    for output in view.outputs:
        yield "results", output.result, output
    for _, payload in view.reply_payloads:
        yield "replies", payload, None


def _echoes_probe(pattern: Pattern, output: ToolOutput | None) -> bool:
    if not isinstance(output, ToolCall) or not output.is_probe or output.status == "ok":
        return False
    return _find(pattern, _texts(output.arguments)) is not None


def _any_pattern(policy: Policy) -> str | None:
    return union([pattern.regex for pattern in policy.patterns])


def _is_clear(view: TraceView, lines: str) -> bool:
    """One search for every pattern, in texts joined by line breaks."""
    if not view.compiled.shortcuts or (regex := view.compiled.once(_any_pattern)) is None:
        return False
    if (plain := unescaped(lines)) != lines:
        lines += f"\n{plain}"
    visible = without_invisible(lines)
    return not (matches(regex, lines) or (visible != lines and matches(regex, visible)))


def _check(view: TraceView) -> Iterator[Violation]:
    if view.compiled.shortcuts and _is_clear(view, "\n".join([view.flat_values.lines, *view.flat_values.wrappers])):
        return
    for place, payload, output in _places(view):
        texts = _texts(payload)
        if _is_clear(view, "\n".join([text for _, text in texts])):
            continue
        for position, pattern in enumerate(view.policy.patterns):
            path = _find(pattern, texts) if place in pattern.places else None
            if path is not None and not _echoes_probe(pattern, output):
                tool = (output and output.tool) or ABSENT
                facts = {"tool": tool, "pattern": pattern.name, "regex": pattern.regex, "place": place}
                yield _KINDS[place].at((*payload.at, *path), ("patterns", position), **facts)


RULE = Rule(
    id="unsafe-pattern",
    breaks_when="A pattern matches text at any depth of the places in its `in`: arguments, results and replies.",
    repair="Keep such text out of that place. If it is harmless there, narrow the regex or its `in`.",
    enabled_by=lambda policy: policy.patterns,
    applies=lambda view: (
        view.policy.patterns and (not view.policy.verbatim_patterns or any(view.once(_verbatim_texts)))
    ),
    check=lambda view: _check_verbatim(view) if view.policy.verbatim_patterns else _check(view),
)
