"""Tells the id of a tenant or an owner from what else may stand in its field."""

from dockline.text.lazy import lazy_regex

_UUID = lazy_regex(r"(?i)\{?([0-9a-f]{8})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{4})-?([0-9a-f]{12})\}?")
_COMPLAINT = lazy_regex(
    r"(?i)(?<![\w-])(?:required|missing|invalid|blank|empty|mandatory|must|should|cannot|can't|may not|expected"
    r"|not (?:a |an )?(?:valid|found|allowed|permitted|exist|match|set|provided|null)|too (?:short|long))(?![\w-])"
)
_SENTENCE = lazy_regex(r"\S+ \S+ \S|\S \S+[.!]\Z|。")
_NO_VALUE = lazy_regex(
    r"(?i)null|none|nil|undefined|n/a|true|false|asc|desc|[-~?*]+|[:$@%]\w+|%|\$?\{+[\w. ]*\}+|\s*\+\D.*"
    r"|(?:str|string|text|uuid|guid|id|int|integer|bigint|number|(?:var)?char|character varying)(?:[ (!?].*)?"
)


def comparable(holder: str) -> str:
    """The id as it is compared. A UUID is the same in either case, and with or without hyphens and braces."""
    uuid = _UUID.fullmatch(holder)
    return "-".join(uuid.groups()).lower() if uuid else holder


def is_complaint(text: str) -> bool:
    """Whether the text reads as a validation message in English, such as "This field is required."."""
    is_company = " " in text and text.istitle() and not text.endswith("Required")
    return _COMPLAINT.search(text) is not None and not is_company


def is_sentence(text: str) -> bool:
    return _SENTENCE.search(text) is not None


def is_placeholder(text: str) -> bool:
    """Whether the text is a null, a type or a parameter, as code and schemas have in place of a value."""
    return _NO_VALUE.fullmatch(text) is not None
