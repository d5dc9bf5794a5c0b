"""Replaces a trace's secrets and personal details with pseudonyms, without changing its findings."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Any

from dockline.capture import shapes
from dockline.capture.details import EMAIL, STREET, AnonymizeOptions, Detail, details_in, kind_of, leaves
from dockline.formats.errors import InputError
from dockline.formats.policy import Policy
from dockline.formats.report import Result
from dockline.formats.trace import Trace
from dockline.privacy.secrets import MIN_LENGTH, names_a_secret
from dockline.scoring.scorer import Scorer
from dockline.text.values import as_text, is_number, nodes, quote

_LETTER = "A-Za-z\u00c0-\u024f\u0370-\u052f"
# In text that is only nearly JSON, a line break is a backslash and a letter.
_AFTER_ESCAPE = r"(?<=\\[nrt])"
# A short number is not replaced as part of an amount, a date or a longer code.
_APART_BEFORE, _APART_AFTER = r"(?<![^\W_])(?<![$€£])(?<!\w[.,/-])", r"(?![.,/-]?[^\W_])"
_WORD = re.compile(r"[^\W\d_]{2,}|[\u3400-\u9fff\uac00-\ud7af]")
_NOT_NAMES = {"mr", "mrs", "ms", "dr", "jr", "sr", "the", "of", "and", "de", "van", "von"}
_NOT_VALUES = {"", "none", "null", "unknown", "n/a", "true", "false", "string", "required", "[secret]"}
_SHORTEST_UNMISTAKABLE = 7
_CONTENT_KEYS = ("id", "text", "action", "reason", "arguments", "result", "citations", "value", "tenant", "attributes")


class Pseudonyms:
    """Replaces details in texts and values, except the `kept` ones. No pseudonym occurs in `corpus`, the original text.

    `lettered` gives PersonA for Person1, for schemas that allow no digit in a name.
    """

    def __init__(
        self, details: Iterable[Detail], kept: Collection[str], corpus: str, options: AnonymizeOptions, lettered: bool
    ) -> None:
        self._kept = {value.lower() for value in kept}
        self._corpus, self._is_named, self._lettered = corpus.lower(), options.names, lettered
        self._counts: dict[str, count[int]] = {}
        self._taken: set[str] = set()
        self._texts: dict[str, str] = {}
        self._numbers: dict[str, str] = {}
        self._names: dict[str, str] = {}
        self.replaced: Counter[str] = Counter()
        # E-mail addresses come last, as they may be made of names.
        for kind, value in sorted(dict.fromkeys(details), key=lambda detail: bool(EMAIL.fullmatch(detail[1].strip()))):
            if (value := value.strip()).lower() not in _NOT_VALUES | self._kept and re.search(r"[^\W_]", value):
                self._learn(kind, value)

    def _fresh(self, kind: str, make: Callable[[int], str]) -> str:
        made = (make(number) for number in self._counts.setdefault(kind, count(1)))
        pseudonym = next(each for each in made if each.lower() not in self._taken and each.lower() not in self._corpus)
        self._taken.add(pseudonym.lower())
        self.replaced[kind] += 1
        return pseudonym

    def _add(self, table: dict[str, str], key: str, kind: str, make: Callable[[int], str]) -> None:
        if key.lower() not in table and key.lower() not in self._kept:
            table[key.lower()] = self._fresh(kind, make)

    def _learn(self, kind: str, value: str) -> None:
        digits = shapes.digits_of(value)
        if EMAIL.fullmatch(value):
            domain = re.split("@|%40", value)[-1].lower()
            # A policy that names a domain tells addresses apart by it.
            domain = domain if any(domain in each.replace("\\", "") for each in self._kept) else "example.com"
            value = value.replace("%40", "@")
            self._add(self._texts, value, "e-mail address", lambda n: self._email(value.partition("@")[0], domain, n))
            escaped = self._texts.get(value.lower(), value).replace("@", "%40")
            self._texts.setdefault(value.lower().replace("@", "%40"), escaped)
        elif kind == "name":
            for word in (word for word in _WORD.findall(value) if word.lower() not in _NOT_NAMES):
                self._add(self._names, word, kind, self._person)
        elif kind == "phone number":
            if len(national := digits.lstrip("0")[-10:]) >= _SHORTEST_UNMISTAKABLE:
                self._add(self._numbers, national, kind, lambda n: shapes.phone(national, n))
        elif kind == "birth date" and (day := shapes.read_date(value)):
            if day.isoformat() not in self._texts:
                pseudonym = day.fromisoformat(self._fresh(kind, lambda n: shapes.birthday(n).isoformat()))
                for old, new in zip(shapes.date_spellings(day), shapes.date_spellings(pseudonym), strict=True):
                    self._texts.setdefault(old.lower(), new)
        elif re.fullmatch(r"[0-9][0-9 -]*", value):
            self._add(self._numbers, digits, kind, lambda n: shapes.number(digits, n))
        elif kind == "address":
            self._learn_address(value)
        elif kind in ("secret", "other") or (digits and kind != "e-mail address"):
            self._add(self._texts, value, kind, lambda n: shapes.code(value, n, hide_layout=kind == "secret"))

    def _email(self, local: str, domain: str, number: int) -> str:
        """A pseudonym for an e-mail address. If its local part is also an id in the trace, the two still match."""
        is_id = re.search(rf"(?<![\w.]){re.escape(local.lower())}(?![\w@%])", self._corpus)
        if is_id and re.fullmatch(r"[._-]*[0-9]+", self._any_name.sub("", local)) and self._any_name.search(local):
            named = self._any_name.sub(lambda name: _look_up(self._names, name[0]).lower(), local) + f"@{domain}"
            if named not in self._taken and named not in self._corpus:
                return named
        return f"user{number}@{domain}"

    def _person(self, number: int) -> str:
        return f"Person{shapes.letters(number).upper() if self._lettered else number}"

    def _learn_address(self, value: str) -> None:
        if street := STREET.search(value):
            self._add(self._texts, street[0], "address", lambda n: f"{n} Example Street")
            for part in re.findall(r"(?i)\b[0-9]{5}\b|\b(?:suite|apt|unit)\.? \w+", value[street.end() :]):
                self._learn("address", part)
        elif unit := re.fullmatch(r"(?i)(suite|apt|apartment|unit|floor|flat)\.? \w+", value):
            self._add(self._texts, value, "address", lambda n: f"{unit[1]} {n}")
        elif re.search(r"[^\W\d_]{4}.* | .*[^\W\d_]{4}", value):
            self._add(self._texts, value, "address", lambda n: f"{n} Example Street")
        elif shapes.digits_of(value):
            self._add(self._texts, value, "address", lambda n: shapes.code(value, n))

    @cached_property
    def _any_name(self) -> re.Pattern[str]:
        return re.compile(_either(map(re.escape, self._names)), re.IGNORECASE)

    @cached_property
    def _any_detail(self) -> re.Pattern[str]:
        # A kept value that contains a detail must match first, so that it is left whole.
        known = [*self._texts, *self._numbers, *self._names]
        texts = [*self._texts, *(each for each in self._kept if each in self._corpus and any(k in each for k in known))]
        long = ("[ .()-]{0,2}".join(each) for each in self._numbers if len(each) >= _SHORTEST_UNMISTAKABLE)
        short = (each for each in self._numbers if len(each) < _SHORTEST_UNMISTAKABLE)
        return re.compile(
            rf"(?P<text>{_either(map(_bounded, texts))})"
            rf"|(?P<number>{_either(long)}(?![0-9])|{_APART_BEFORE}{_either(short)}{_APART_AFTER})"
            rf"|(?:(?<![{_LETTER}])|{_AFTER_ESCAPE})(?P<names>{self._any_name.pattern}{{1,3}})(?![{_LETTER}])",
            re.IGNORECASE,
        )

    def _replace(self, found: re.Match[str]) -> str:
        original = found[0]
        if found["text"]:
            return original if original.lower() in self._kept else _look_up(self._texts, original)
        if found["number"]:
            return shapes.with_digits(original, self._numbers[shapes.digits_of(original)])
        return self._any_name.sub(lambda name: shapes.in_case_of(name[0], _look_up(self._names, name[0])), original)

    def text(self, text: str) -> str:
        return self._any_detail.sub(self._replace, text)

    def value(self, value: Any, field: str = "") -> Any:
        if isinstance(value, dict):
            return {self._key(key): self.value(member, key) for key, member in value.items()}
        if isinstance(value, list):
            return [self.value(member, field) for member in value]
        if isinstance(value, str):
            return self._in_json_text(value, field) if value.lstrip()[:1] in ("{", "[", '"') else self.text(value)
        # A short number elsewhere is more likely an amount than the same postcode or PIN.
        if is_number(value) and (abs(value) >= 1e6 or kind_of(field) or self._is_named(field)):
            return self._number(value)
        return value

    def _number(self, value: float) -> Any:
        text = self.text(as_text(value))
        if text == as_text(value):
            return value
        if not re.fullmatch(r"-?[0-9]+(?:\.[0-9]+)?", text):
            return text
        return float(text) if "." in text else int(text)

    def _key(self, key: str) -> str:
        """An object's key with its details replaced. A name such as `max_price` stays, even if someone is Max."""
        is_field = re.fullmatch(r"[A-Za-z_]+", key) and self._any_name.sub("", key).strip("_")
        return key if is_field and key.lower() not in self._texts else self.text(key)

    def _in_json_text(self, text: str, field: str) -> str:
        try:
            parsed = json.loads(text, strict=False, object_pairs_hook=_without_repeats)
        except ValueError:
            return self.text(text)
        changed = self.value(parsed, field)
        return text if changed == parsed else json.dumps(changed, ensure_ascii=False)


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(members := dict(pairs)) < len(pairs):
        raise ValueError("parsing would lose a value")
    return members


def _either(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(sorted(patterns, key=lambda each: (-len(each), each))) or '(?!)'})"


def _bounded(text: str) -> str:
    """A regex for the text. A long one matches anywhere, and a short one only apart from other letters and digits."""
    if len(text) >= 16 and " " not in text:
        return re.escape(text)
    return rf"(?:(?<![A-Za-z0-9])|{_AFTER_ESCAPE}){re.escape(text)}(?:(?![A-Za-z0-9])|(?=T[0-9]))"


def _look_up(table: dict[str, str], original: str) -> str:
    """The pseudonym for a match. It also tries a regex, which equates a few more letters than `lower` does."""
    alike = (new for old, new in table.items() if re.fullmatch(re.escape(old), original, re.IGNORECASE))
    return table.get(original.lower()) or next(alike, original)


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
