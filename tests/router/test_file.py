import pytest

from dockline.agents.router import load_router
from dockline.agents.router.grammar import Speller, words_in
from dockline.formats.errors import InputError
from tests.router.support import LIBRARY, library_with


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tool: find_book", "tool: find_bok", 'unknown tool "find_bok"; did you mean "find_book"?'),
        ("{id: book}", "{id: boko}", 'unknown slot "boko"; did you mean "book"?'),
        ("default_intent: find", "default_intent: fnid", 'unknown intent "fnid"; did you mean "find"?'),
        ("default_intent: find", "default_intent: lend", "a default intent must be a read"),
        ("until {due}", "until {deu}", 'unknown name "deu"; did you mean "due"?'),
        ("until {due}", "until {review}", 'unknown name "review"'),
        ("{book} is out", "{due} is out", 'unknown name "due"'),
        ("action: find {book}", "action: find {member}", 'unknown name "member"'),
        ('"{lend}|lent"', '"{lnd}|lent"', 'unknown name "lnd"; did you mean "lend"?'),
        ("[lend, loan]", '[loan, "{lend}"]', 'unknown name "lend"'),
        ("[where, find, shelf]", '["(?<=x)find"]', "not an RE2 regex"),
        ("[where, find, shelf]", '["find|"]', "matches even where there are no words"),
        ("[where, find, shelf]", '["where\'s"]', "can never match"),
        ("[where, find, shelf]", "[look-up]", "can never match"),
        ("[where, find, shelf]", "[lost and found]", '"and" can never match'),
        ("example: b001", "example: c001", "does not fit the slot's pattern"),
        ("roles: [librarian]", "role: [librarian]", 'unknown key "role"; did you mean "roles"?'),
        ("latency_ms: 5", "disabled_guards: [negaton]", 'unknown guard "negaton"; did you mean "negation"?'),
        ("latency_ms: 5", "language: {curtesy: [merci]}", 'did you mean "courtesy"?'),
        ("latency_ms: 5", "replies: {courtesy: '{action}'}", 'unknown name "action"'),
        ("latency_ms: 5", "spellings: {lend: [hand over]}", "must be one word"),
        ("    reply: We open", "    commands: [open]\n    reply: We open", "is for an intent whose tool is a write"),
    ],
)
def test_a_mistake_is_named_at_its_line(tmp_path, old, new, message):
    with pytest.raises(InputError) as raised:
        load_router(library_with(tmp_path, old, new))
    [problem] = raised.value.problems
    assert message in problem.message
    assert problem.file.endswith("routes.yaml")
    assert problem.line == LIBRARY.read_text(encoding="utf-8").partition(old)[0].count("\n") + 1


def test_a_tool_is_a_write_unless_it_says_otherwise(tmp_path):
    with pytest.raises(InputError, match='"find_book" is a write, so the intent needs "commands"'):
        load_router(library_with(tmp_path, "effect: read, ", ""))


def test_an_unknown_guard_in_the_argument_is_refused():
    with pytest.raises(InputError, match='did you mean "role-check"'):
        load_router(LIBRARY, disabled_guards={"role_check"})


def test_terms_that_multiply_are_refused(tmp_path):
    terms = "".join(f'  t{n + 1}: ["{{t{n}}} {{t{n}}}"]\n' for n in range(60))
    with pytest.raises(InputError, match="over 200,000 characters"):
        load_router(library_with(tmp_path, "terms:\n", f"terms:\n  t0: [x]\n{terms}"))


def test_the_vocabulary_holds_every_form_of_a_word_and_no_syntax():
    assert words_in([r"colou?r|gr[ae]y \S+ {book} [0-9]+"]) == {"colour", "color", "gray", "grey"}


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("reserev", "reserve"),
        ("resrve", "reserve"),
        ("reserrve", "reserve"),
        ("resorve", "reserve"),
        ("reserved", "reserved"),
        ("reserves", "reserves"),
        ("preserve", "preserve"),
        ("deserve", "deserve"),
        ("shell", "shell"),
        ("stak", "stak"),
        ("'", "'"),
    ],
)
def test_a_slip_is_corrected_but_another_word_is_not(typed, read):
    assert Speller(frozenset({"reserve", "shelf", "stack", "stalk"}), {}).read(typed) == read
