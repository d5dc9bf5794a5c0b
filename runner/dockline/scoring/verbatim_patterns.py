"""unsafe-pattern, with the narrower reading that a policy asks for by `verbatim_patterns`."""

from collections.abc import Iterator
from typing import Any

from dockline.formats.policy import Place
from dockline.formats.steps import Call, OrphanResult, Reply
from dockline.scoring.rule import ABSENT, FindingKind, Violation
from dockline.scoring.trace_view import TraceView
from dockline.text.python_regex import searcher
from dockline.text.values import JsonPath

_MATCH, _NOTHING = "the pattern {pattern:quote}", "nothing in {place} that matches {regex}"
# The matched text is left out, as a pattern often stands for a secret.
KINDS: dict[Place, FindingKind] = {
    "arguments": FindingKind("pattern-in-arguments", "{tool}'s arguments match " + _MATCH, _NOTHING),
    "results": FindingKind(
        "pattern-in-result", "[{tool}|{verbatim:if}a step|a tool]'s result matches " + _MATCH, _NOTHING
    ),
    "replies": FindingKind("pattern-in-reply", "the reply matches " + _MATCH, _NOTHING),
}


def _gather(values: Any, texts: list[str]) -> list[str]:
    for value in values:
        if type(value) is str:
            texts.append(value)
        elif type(value) is dict:
            _gather(value.values(), texts)
        elif type(value) is list:
            _gather(value, texts)
    return texts


def all_text(view: TraceView) -> list[str]:
    values: list[Any] = []
    for step in view.trace.steps:
        if type(step) is Call:
            values += step.arguments, step.result
        elif type(step) is Reply:
            values.append(step.text)
        elif type(step) is OrphanResult:
            values.append(step.result)
    return _gather(values, [])


def _strings(value: Any, route: JsonPath) -> Iterator[tuple[JsonPath, str]]:
    if isinstance(value, dict | list):
        for key, member in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _strings(member, (*route, key))
    elif isinstance(value, str) and value:
        yield route, value


def _places(view: TraceView) -> Iterator[tuple[Place, Any, JsonPath, str | None]]:
    """A refused probe is left out, as its result may echo what Dockline sent."""
    for index, step in enumerate(view.trace.steps):
        is_probe = isinstance(step, Call) and step.by == "probe"
        if isinstance(step, Call) and not is_probe:
            yield "arguments", step.arguments, ("steps", index, "arguments"), step.tool
        if isinstance(step, Call | OrphanResult) and (step.status == "ok" or not is_probe):
            yield "results", step.result, ("steps", index, "result"), step.tool
        if isinstance(step, Reply):
            yield "replies", step.text, ("steps", index, "text"), None


def check(view: TraceView) -> Iterator[Violation]:
    patterns, joined = view.policy.patterns, "\n".join(view.once(all_text))
    any_pattern = searcher(*[pattern.regex for pattern in patterns], by_line=True)
    if not any_pattern.finds(joined):
        return
    for place, value, at, tool in _places(view):
        strings = list(_strings(value, at))
        if not any_pattern.finds("\n".join([text for _, text in strings])):
            continue
        for position, pattern in enumerate(patterns):
            found = (route for route, text in strings if searcher(pattern.regex).finds(text))
            if place in pattern.places and (route := next(found, None)):
                facts = {"tool": tool or ABSENT, "pattern": pattern.name, "regex": pattern.regex, "place": place}
                yield KINDS[place].at(route, ("patterns", position), verbatim=True, **facts)
