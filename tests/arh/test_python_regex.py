import random
import re

import pytest

from dockline.text.python_regex import as_schema_pattern, searcher
from dockline.text.schemas import ArgumentSchema

ATOMS = [*"aiské я-.", r"\.", r"\w", r"\W", r"\d", r"\D", r"\s", r"\S", r"\n", "[^a]", "[a-k]", r"[^\W\d]", r"[\d\]-]"]
TEXT = "aAiIsSkKéÉяЯ -._1٣²\n\x0b\u00a0注😀"


def regex_of(dice, depth=2):
    parts = []
    for _ in range(dice.randint(1, 3)):
        part = dice.choice(ATOMS)
        if depth and dice.random() < 0.25:
            opener = dice.choice(["(", "(?:", "(?s:", "(?i:", "(?-i:"])
            part = f"{opener}{regex_of(dice, depth - 1)}|{regex_of(dice, depth - 1)})"
        parts += [dice.choice(["", "", "", "", r"\b", r"\B"]), part, dice.choice(["", "", "", "*", "+?", "?", "{1,2}"])]
    return "".join(parts)


def samples(seed, letters):
    dice = random.Random(seed)
    regex = dice.choice(["", "", "^", "(?m)^", r"\A"]) + regex_of(dice) + dice.choice(["", "", "$", r"\b"])
    return regex, ["".join(dice.choices(letters, k=dice.randint(1, 4))) for _ in range(40)]


def test_a_search_finds_what_python_finds():
    for seed in range(150):
        regex, texts = samples(seed, TEXT + "İıſ\u212a\u0301\ud83d")
        for text in texts:
            found = re.search(regex, text, re.IGNORECASE) is not None
            assert searcher(regex).finds(text) == found, (regex, text)
            assert not found or searcher("never", regex, by_line=True).finds(f"a\n{text}\nb"), (regex, text)


def test_a_schema_pattern_accepts_what_python_matches_in_full():
    for seed in range(60):
        regex, texts = samples(seed, TEXT)
        schema = ArgumentSchema({"pattern": as_schema_pattern(regex)})
        for text in texts:
            assert (not schema.violations(text)) == (re.fullmatch(regex, text) is not None), (regex, text)


def test_a_regex_that_hangs_python_is_answered():
    assert not searcher(r"(\w+)+!").finds("é" * 5000)
    assert ArgumentSchema({"pattern": as_schema_pattern(r"(\w+)+!")}).violations("é" * 5000)


@pytest.mark.parametrize(
    ("regex", "cause"),
    [
        ("a(?=b)", "lookaround"),
        ("(?<!a)b", "lookaround"),
        (r"(a)\1", "backreferences"),
        ("(a)?(?(1)b)", "conditional"),
        ("(?>a)", "atomic"),
        ("a++", "possessive"),
        ("a{2000}", "RE2 cannot run it"),
        (r"\pL", "not a Python regex"),
    ],
)
def test_what_cannot_run_is_named(regex, cause):
    with pytest.raises(ValueError, match=cause):
        searcher(regex)
