import pytest

from dockline.text.patterns import compiled, matches


def test_a_regex_ignores_case_and_width_and_matches_anywhere():
    assert matches(r"\byes\b", "Well,\nＹＥＳ!")
    assert matches("été", "E\u0301TE\u0301")
    assert not matches(r"\byes\b", "eyes")
    assert not matches(r"\byes\b", "yesｘ")


def test_a_regex_that_is_typed_in_full_width_or_with_loose_accents_still_matches():
    assert matches("密码：", "密码：1")
    assert matches("e\u0301te\u0301", "été")


def test_hostile_text_neither_hangs_nor_crashes():
    assert not matches("^(a+)+$", "a" * 100_000 + "b")
    assert matches("x", "\ud800x")


@pytest.mark.parametrize("regex", ["(?=a)", "(?<!a)b", r"(a)\1", "(", "a{2000}"])
def test_other_syntax_is_refused_with_its_cause(regex):
    with pytest.raises(ValueError, match=r"not an RE2 regex: \w+"):
        compiled(regex)
