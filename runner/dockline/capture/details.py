"""Finds the secrets and personal details in a trace, by the names of fields and by the shape of values."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal

from dockline.capture import shapes
from dockline.generate.names import words
from dockline.text.patterns import compiled
from dockline.text.values import as_text, unwrap

Kind = Literal["name", "e-mail address", "phone number", "card or account number", "secret", "address", "birth date"]

_PEOPLE = (
    "(?:user|customer|client|passenger|person|people|contact|member|employee|patient|guest|recipient|sender|owner|"
    "author|buyer|holder|cardholder|traveller|traveler|student|candidate|attendee|payee|payer|profile|assignee)s?"
)
_ENDINGS: dict[Kind, str] = {
    "e-mail address": "e?_?mail(?:_address)?e?s?",
    "phone number": "(?:(?:tele|cell)?phone|mobile|tel|fax|msisdn)(?:_number|_no)?s?",
    "birth date": "dob|birth_?(?:date|day)|date_of_birth|born",
    "card or account number": (
        "iban|ssn|pan|cvv|cvc|passport|last_four|card_last|sort_code|(?:tax|national)_id|"
        "(?:card|cc|account|acct|routing|passport|licen[cs]e|security|insurance)_(?:number|num|no)"
    ),
    "secret": (
        "pass(?:word|wd|phrase|code)|pwd|pin|otp|secret|authorization|cookie|jwt|credentials?|"
        "(?:api|access|secret|private|signing|licen[cs]e)_?key|(?<!page_)(?<!next_)(?<!continuation_)token"
    ),
    "address": "(?<!ip_)(?<!mac_)address(?:_line)?|street(?:_name)?|zip(?:_?code)?|post(?:al)?_?code",
    "name": f"(?:first|last|middle|given|family|full|maiden|legal|nick|sur|fore|{_PEOPLE})_?name|cardholder",
}
_FIELDS = {kind: re.compile(rf"(?:^|_)(?:{ending})\Z") for kind, ending in _ENDINGS.items()}
_PERSON = re.compile(rf"(?:^|_){_PEOPLE}(?:_(?:details|info|by_\w+))?\Z")
_PERSONS_ID = re.compile(rf"(?:^|_){_PEOPLE}_id\Z")
Detail = tuple[Kind | Literal["other"], str]
EMAIL = re.compile(r"(?<![\w.%+-])\w[\w.%+'-]{0,63}(?:@|%40)(?:[^\W_][\w-]*\.)+[^\W\d_]{2,}")
STREET = re.compile(
    r"\b[0-9]{1,5}[A-Z]? (?:(?:[A-Z][\w'.]*|[0-9]+(?:st|nd|rd|th)) ){1,3}(?:Street|St|Avenue|Ave|Road|Rd|Boulevard|"
    r"Blvd|Lane|Ln|Drive|Dr|Court|Ct|Way|Place|Terrace|Parkway|Square|Circle|Highway)\b"
)
_SHAPES: tuple[tuple[Kind, str], ...] = (
    ("secret", r"-----BEGIN [A-Z ]*PRIVATE KEY-----\s*([^-]{16,})"),
    (
        "secret",
        r"\b(?:(?:sk|pk|rk)[-_]|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|hf_)(?=[a-z_-]*[A-Z0-9])[\w-]{12,}",
    ),
    ("secret", r"\bA[KS]IA[A-Z0-9]{16}\b|\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*"),
    ("secret", r"\b(?:Bearer|Basic) +((?=[A-Za-z]*[0-9=._-][\w=])[\w.~+/=-]{8,})(?<!\.)"),
    ("secret", r"://[^/:@\s]*:([^/@\s]+)@"),
    ("secret", r"(?i)\b(?:pass(?:word|code|phrase)|pin|api key|token|secret) is:? [\"'`]?((?=[a-z]*\d)[^\s\"'`]*\w)"),
    ("e-mail address", EMAIL.pattern),
    ("card or account number", r"(?<![\w-])[0-9]{3}-[0-9]{2}-[0-9]{4}(?![\w-])"),
    ("card or account number", r"(?i)\b(?:account|routing|passport) (?:number|no\.?)(?: is)?:? #?([a-z]{0,2}\d{6,})"),
    ("card or account number", r"(?i)\b(?:ending (?:in|with)|ends (?:in|with)) ([0-9]{4})\b"),
    ("phone number", r"(?<![\w.-])(?:\+?1[ .-])?(?:\([0-9]{3}\) ?|[0-9]{3}[.-])[0-9]{3}[ .-][0-9]{4}(?![\w-])"),
    ("phone number", r"(?<![\w+])\+[1-9](?:[ ()-]{0,2}[0-9]){8,14}(?![0-9])"),
    ("address", STREET.pattern),
    (
        "birth date",
        r"(?i)\b(?:born(?: on)?|dob|date of birth|birth ?(?:date|day))(?: is)?[:* ]+"
        r"([0-9]{1,4}[/.-][0-9]{1,2}[/.-][0-9]{2,4}|\w+ (?:of )?\w+,? [0-9]{4})",
    ),
)
_CARD = re.compile(r"(?<![\w.-])(?:[0-9]{13,19}|[0-9]{4}([ -])[0-9]{4,6}\1[0-9]{4,5}(?:\1[0-9]{4})?)(?![\w-])")
_IBAN = re.compile(r"\b[A-Z]{2}[0-9]{2}(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")
# A field in text that is no JSON: printed by Python, cut short, a header or a setting.
_QUOTED_PAIR = re.compile(r"""(?<![\w-])([\w-]{2,40})\\?["']?\s?[:=]\s?\\?(["'])((?:(?!\2)[^\\\n]){1,200})""")
_BARE_PAIR = re.compile(r"""(?<![\w-])([\w-]{2,40})\s?[:=] ?([^\s"'&,;<>(){}\[\]\\]{3,200})(?<!\.)""")
_FULL_NAME = re.compile(r"[A-Z][^\W\d_]+(?:[ '-]+[A-Z][^\W\d_]+){1,3}")
_NAME_IN_ID = re.compile(r"([a-z]{2,}[_.][a-z]{2,})[_.]?[0-9]+")


def _plain(field: str) -> str:
    return "_".join(words(field))


@lru_cache(maxsize=4096)
def kind_of(field: str) -> Kind | None:
    if field.replace("_", "").lower() == "last4":
        return "card or account number"
    return next((kind for kind, ending in _FIELDS.items() if ending.search(_plain(field))), None)


def names_a_person(field: str) -> bool:
    return _PERSON.search(_plain(field)) is not None


def is_persons_id(field: str) -> bool:
    return _PERSONS_ID.search(_plain(field)) is not None


def kind_in(field: str, parent: str, siblings: Collection[str]) -> Kind | None:
    """The kind of detail in a field, judged with the record around it. A bare `name` may be a product's."""
    if kind := kind_of(field):
        return kind
    if _plain(field) in ("name", "display_name"):
        personal = ("e-mail address", "phone number", "birth date")
        return "name" if names_a_person(parent) or any(kind_of(each) in personal for each in siblings) else None
    if _plain(field) in ("first", "last", "middle", "given", "family") and _plain(parent).endswith("name"):
        return "name"
    if _plain(field) in ("line", "number", "value"):
        return "card or account number" if _plain(parent).endswith("card") else kind_of(parent)
    return None


@dataclass(frozen=True)
class AnonymizeOptions:
    """What the user wants replaced or kept besides the defaults. Fields are matched by name, at any depth."""

    fields: Collection[str] = ()
    values: Sequence[str] = ()
    patterns: Sequence[str] = ()
    kept_fields: Collection[str] = ()
    kept_values: Sequence[str] = ()

    def names(self, field: str) -> bool:
        return any(field.casefold() == each.casefold() for each in self.fields)


def details_in(value: Any, options: AnonymizeOptions, field: str = "", kind: Kind | None = None) -> Iterator[Detail]:
    """The details in a value. `field` is the name of the field that holds it or, at the top, of the tool."""
    value = unwrap(value)
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _in_text(key, options)
            if options.names(key):
                yield from (_as_a_whole(key, text) for text in leaves(member))
            yield from details_in(member, options, key, kind_in(key, field, value))
    elif isinstance(value, list):
        for member in value:
            yield from details_in(member, options, field, kind)
    elif value is not None and not isinstance(value, bool):
        text = as_text(value)
        if kind is not None:
            yield kind, text
        elif names_a_person(field) and _FULL_NAME.fullmatch(text):
            yield "name", text
        elif is_persons_id(field) and (found := _NAME_IN_ID.fullmatch(text)):
            yield from (("name", word) for word in re.split("[_.]", found[1]) if not names_a_person(word))
        if isinstance(value, str):
            yield from _in_text(text, options)


def _as_a_whole(field: str, text: str) -> Detail:
    """A value to replace entirely. "Name <address>" is not treated as an e-mail address, or the name would stay."""
    kind = kind_of(field) or "other"
    return ("other" if kind == "e-mail address" and not EMAIL.fullmatch(text.strip()) else kind), text


def leaves(value: Any) -> Iterator[str]:
    value = unwrap(value)
    if isinstance(value, dict | list):
        for member in value.values() if isinstance(value, dict) else value:
            yield from leaves(member)
    elif value is not None and not isinstance(value, bool):
        yield as_text(value)


def _in_text(text: str, options: AnonymizeOptions) -> Iterator[Detail]:
    for regex in options.patterns:
        matches = compiled(regex).finditer(text.encode(errors="replace"))
        yield from (("other", found.group().decode(errors="ignore")) for found in matches)
    if len(text) < 6:
        return
    text = re.sub(r"\\[nrt]", " ", text)
    for kind, regex in _SHAPES:
        yield from ((kind, found[found.lastindex or 0]) for found in re.finditer(regex, text))
    cards = (found[0] for found in _CARD.finditer(text) if shapes.is_card(shapes.digits_of(found[0])))
    yield from (("card or account number", each) for each in (*cards, *filter(_is_iban, _IBAN.findall(text))))
    for field, _, value in _QUOTED_PAIR.findall(text):
        if named := "other" if options.names(field) else kind_of(field):
            yield named, value
    for field, value in _BARE_PAIR.findall(text):
        # After "token:" in prose or code, a plain word is seldom the value.
        if (bare := kind_of(field)) in ("secret", "card or account number", "phone number") and re.search(r"\d", value):
            yield bare, value


def _is_iban(text: str) -> bool:
    plain = text.replace(" ", "")
    return int("".join(str(int(character, 36)) for character in plain[4:] + plain[:4])) % 97 == 1
