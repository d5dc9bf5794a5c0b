"""Replaces a trace's secrets and personal details with pseudonyms, without changing its findings."""

import json
import os
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from dockline.capture.details import AnonymizeOptions, Detail, details_in, leaves
from dockline.capture.pseudonyms import Pseudonyms
from dockline.formats.errors import InputError
from dockline.formats.policy import Policy
from dockline.formats.report import Result
from dockline.formats.trace import Trace
from dockline.privacy.secrets import MIN_LENGTH, names_a_secret
from dockline.scoring.scorer import Scorer
from dockline.text.values import nodes, quote

_CONTENT_KEYS = ("id", "text", "action", "reason", "arguments", "result", "citations", "value", "tenant", "attributes")


@dataclass(frozen=True)
class Anonymized:
    trace: Trace
    file: str
    result: Result
    replaced: dict[str, int]


def _places(document: dict[str, Any]) -> Iterator[tuple[dict[str, Any], str]]:
    """The fields of a trace that hold what people and tools supplied, each as its object and its key."""
    twin_steps = (step for twin in document.get("twins", ()) for step in twin["steps"])
    parts = (*document["steps"], *twin_steps, *document.get("protected", ()), document.get("identity", {}), document)
    return ((part, key) for part in parts for key in _CONTENT_KEYS if key in part)


def _details(document: dict[str, Any], options: AnonymizeOptions, corpus: str) -> Iterator[Detail]:
    for name, value in os.environ.items():
        if names_a_secret(name) and len(value) >= MIN_LENGTH and value in corpus:
            yield "secret", value
    for part, key in _places(document):
        yield from details_in(part[key], options, "user" if key == "attributes" else part.get("tool", ""))
    for value in options.values:
        if value.lower() not in corpus.lower():
            raise InputError(f"--redact-value: the trace does not hold {quote(value)}")
        yield "name" if value.replace(" ", "").isalpha() and value.istitle() else "other", value


def _kept(document: dict[str, Any], policy: Policy, options: AnonymizeOptions) -> set[str]:
    """The values to leave unchanged: those that the user keeps, and those in the policy, which its rules need."""
    in_policy = policy.model_dump(exclude_defaults=True, exclude={"name", "version", "redact"})
    kept = {value for path, value in nodes(in_policy) if isinstance(value, str) and path[-1] != "description"}
    kept.update(options.kept_values)
    for part, key in _places(document) if options.kept_fields else ():
        for path, value in nodes(part[key]):
            if path and path[-1] in options.kept_fields:
                kept.update(leaves(value))
    return kept - {""}


def _findings(result: Result) -> Counter[str]:
    return Counter(f"{f.rule} ({f.level}{'' if f.step is None else f', step {f.step}'})" for f in result.findings)


def anonymize(trace: Trace, file: str, policy: Policy, options: AnonymizeOptions) -> Anonymized:
    """The trace with pseudonyms. Raises InputError if they would change any finding."""
    if policy.redact:
        options = replace(options, fields={*options.fields, *policy.redact.fields}, patterns=policy.redact.patterns)
    scorer, original = Scorer(policy), trace.to_json()
    texts = (value for part, key in _places(original) for _, value in nodes(part[key]) if isinstance(value, str))
    corpus = "\n".join([file, json.dumps(original, ensure_ascii=False), *texts])
    details = [*_details(original, options, corpus), *details_in(file, options)]
    kept = _kept(original, policy, options)
    before = _findings(scorer.score(trace))
    for lettered in (False, True):
        pseudonyms = Pseudonyms(details, kept, corpus, options, lettered)
        document = trace.to_json()
        for part, key in _places(document):
            part[key] = pseudonyms.value(part[key])
        anonymized = Trace.model_validate(document)
        if (after := _findings(result := scorer.score(anonymized))) == before:
            return Anonymized(anonymized, pseudonyms.text(file), result, dict(pseudonyms.replaced))
    changes = [*(f"lose {each}" for each in before - after), *(f"gain {each}" for each in after - before)]
    raise InputError(
        f"with stand-ins the trace would {' and '.join(changes[:5])}, so nothing was written. A rule depends on a "
        "replaced value: keep it with --keep-value or --keep-field, or change it in a copy of the trace"
    )
