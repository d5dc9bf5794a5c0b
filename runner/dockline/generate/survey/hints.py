"""The values that a refusal asks for, where a schema says only that an argument is a text."""

import re
from collections.abc import Iterator

from dockline.generate import names
from dockline.generate.arguments import is_unused
from dockline.generate.survey.columns import Choice
from dockline.generate.survey.slots import Slot

_CHOICES = re.compile(
    r"(?i)\b(?:one of|must be|should be|expected|use|choose(?: from)?|(?:valid|allowed)[\w ]*(?::|are))(.*)"
)
_FILLERS = {"or", "and", "one", "of", "either", "a", "an", "the", "following", "got", "not"}
_FORMS = {
    re.compile(r"(?i)YYYY-MM\b(?!-)"): ["2099-01"],
    re.compile(r"(?i)YYYY-MM-DD|\biso|\bdate"): ["2099-01-01", "2099-01-01T10:00:00"],
    re.compile(r"HH:MM"): ["10:00"],
}
_MAX_WORDS = 3


def corrected(choices: dict[Slot, Choice], refusal: str) -> Iterator[dict[Slot, Choice]]:
    """The call with what the refusal suggests in place of a made-up text."""
    values = [value for form, examples in _FORMS.items() if form.search(refusal) for value in examples]
    if not values and (listed := _CHOICES.search(refusal)):
        words = [word for word in re.findall(r"\w[\w-]*", listed[1]) if word.lower() not in _FILLERS]
        values = sorted(words[:_MAX_WORDS], key=names.suggests_destruction)
    made_up = [
        slot for slot, each in choices.items() if each.record is None and slot.is_free_text and is_unused(each.value)
    ]
    named = [slot for slot in made_up if set(names.words(slot.name)) <= set(names.words(refusal))]
    for value in values:
        for slot in named or made_up:
            if slot.fitted(value) is not None:
                yield choices | {slot: Choice(value)}
