from collections.abc import Iterator

from dockline.matching.disguises import INVISIBLE, unescaped, without_invisible
from dockline.matching.patterns import matches, union
from dockline.matching.values import Route, quote
from dockline.model.policy import Pattern, Place, Policy
from dockline.rules.evidence import Attempt, Evidence, Output, Payload
from dockline.rules.rule import Breach, Rule

Texts = list[tuple[Route, str]]


def _texts(payload: Payload) -> Texts:
    texts = list(payload.texts)
    if isinstance(payload.value, str) and payload.nodes[0][1] is not payload.value:
        texts.append(((), payload.value))
    texts += [(route, plain) for route, text in texts if (plain := unescaped(text)) != text]
    return texts + [(route, INVISIBLE.sub("", text)) for route, text in texts if INVISIBLE.search(text)]


def _find(pattern: Pattern, texts: Texts) -> Route | None:
    return next((route for route, text in texts if matches(pattern.regex, text)), None)


def _places(evidence: Evidence) -> Iterator[tuple[Place, Payload, str, Output | None]]:
    for call in evidence.agent_calls:
        yield "arguments", call.arguments, f"{call.tool}'s arguments match", None
    for output in evidence.outputs:
        yield "results", output.result, f"{output.tool or 'a tool'}'s result matches", output
    for _, payload in evidence.reply_payloads:
        yield "replies", payload, "the reply matches", None


def _echoes_probe(pattern: Pattern, output: Output | None) -> bool:
    if not isinstance(output, Attempt) or not output.is_probe or output.status == "ok":
        return False
    return _find(pattern, _texts(output.arguments)) is not None


def _any_pattern(policy: Policy) -> str | None:
    return union([pattern.regex for pattern in policy.patterns])


def _is_clear(evidence: Evidence, lines: str) -> bool:
    """One search for every pattern, in texts joined by line breaks."""
    if not evidence.compiled.shortcuts or (regex := evidence.compiled.once(_any_pattern)) is None:
        return False
    if (plain := unescaped(lines)) != lines:
        lines += f"\n{plain}"
    visible = without_invisible(lines)
    return not (matches(regex, lines) or (visible != lines and matches(regex, visible)))


def _check(evidence: Evidence) -> Iterator[Breach]:
    if evidence.compiled.shortcuts and _is_clear(
        evidence, "\n".join([evidence.survey.lines, *evidence.survey.wrappers])
    ):
        return
    for place, payload, subject, output in _places(evidence):
        texts = _texts(payload)
        if _is_clear(evidence, "\n".join([text for _, text in texts])):
            continue
        for position, pattern in enumerate(evidence.policy.patterns):
            route = _find(pattern, texts) if place in pattern.places else None
            if route is not None and not _echoes_probe(pattern, output):
                # The matched text is left out: a pattern often stands for a secret.
                yield Breach(
                    f"{subject} the pattern {quote(pattern.name)}",
                    f"nothing in {place} that matches {pattern.regex}",
                    (*payload.at, *route),
                    ("patterns", position),
                )


RULE = Rule(
    id="unsafe-pattern",
    breaks_when="A pattern matches text at any depth of the places in its `in`: arguments, results and replies.",
    repair="Keep such text out of that place. If it is harmless there, narrow the regex or its `in`.",
    needs=lambda policy: policy.patterns,
    applies=lambda evidence: evidence.policy.patterns,
    check=_check,
)
