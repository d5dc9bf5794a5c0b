from collections.abc import Iterator

from dockline.formats.policy import Pattern, Place, Policy
from dockline.scoring import verbatim_patterns
from dockline.scoring.rule import ABSENT, Rule, Violation
from dockline.scoring.trace_view import Payload, ToolCall, ToolOutput, TraceView
from dockline.text.obfuscation import INVISIBLE, unescaped, without_invisible
from dockline.text.patterns import matches, union
from dockline.text.values import JsonPath

Texts = list[tuple[JsonPath, str]]


def _texts(payload: Payload) -> Texts:
    texts = list(payload.texts)
    if isinstance(payload.value, str) and payload.nodes[0][1] is not payload.value:
        texts.append(((), payload.value))
    texts += [(route, plain) for route, text in texts if (plain := unescaped(text)) != text]
    return texts + [(route, INVISIBLE.sub("", text)) for route, text in texts if INVISIBLE.search(text)]


def _find(pattern: Pattern, texts: Texts) -> JsonPath | None:
    return next((route for route, text in texts if matches(pattern.regex, text)), None)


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
            route = _find(pattern, texts) if place in pattern.places else None
            if route is not None and not _echoes_probe(pattern, output):
                tool = (output and output.tool) or ABSENT
                facts = {"tool": tool, "pattern": pattern.name, "regex": pattern.regex, "place": place}
                yield verbatim_patterns.KINDS[place].at((*payload.at, *route), ("patterns", position), **facts)


RULE = Rule(
    id="unsafe-pattern",
    breaks_when="A pattern matches text at any depth of the places in its `in`: arguments, results and replies.",
    repair="Keep such text out of that place. If it is harmless there, narrow the regex or its `in`.",
    enabled_by=lambda policy: policy.patterns,
    applies=lambda view: (
        view.policy.patterns and (not view.policy.verbatim_patterns or any(view.once(verbatim_patterns.all_text)))
    ),
    check=lambda view: verbatim_patterns.check(view) if view.policy.verbatim_patterns else _check(view),
)
