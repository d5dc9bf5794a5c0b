"""What kind of detail a field's name suggests."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Literal

from dockline.generate.names import words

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
    """A bare `name` may be a product's, so it takes the record around it to tell."""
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
