from decimal import Decimal

import pytest

from dockline.text.tokens import core, fold, mentions, number_of


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("释放W-100.", "W-100"),
        ("(w-100)", "W-100"),
        ("W-100-B, W-100, W-100-C", "W-100"),
        ("W-100-B, W-100", "W-100"),
        ("W-100- or _W-100", "W-100"),
        ("W-100/W-101", "W-101"),
        ("Ｗ\u2011１００", "W-100"),
        ("order W123", "#W123"),
        ("a@example.com.", "A@example.com"),
        ("STRASSE", "Straße"),
        ("在仓库里", "仓库"),
        ("50.00 left", 50),
        ("50 left", "50.0"),
        ("50 left", "$50.00"),
        ("4.170", 4.17),
        ("1200", "1,200"),
        ("1,200", "1,200"),
        ("0.00001", 1e-5),
        ("at -5", -5),
        ("at \u22125", "-5"),
        ("ids:\n-12345", "12345"),
        ("agent 007", "007"),
        ("it is true", True),
        ("", ""),
        ("--", "--"),
    ],
)
def test_found(text, value):
    assert mentions(text, value)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("W-100-B", "W-100"),
        ("W-100.5", "W-100"),
        ("W-100_a", "W-100"),
        ("W-1000", "W-100"),
        ("AW-100", "W-100"),
        ("a.W-100", "W-100"),
        ("W 100", "W-100"),
        ("W-100", 100),
        ("W-100", "100"),
        ("150", "50"),
        ("50.5", 50),
        ("0.50", 50),
        ("50kg", 50),
        ("-5", 5),
        ("5", -5),
        ("5", "-5"),
        ("7", "007"),
        ("007", 7),
        ("1", True),
        ("anything", ""),
        ("a -- b", "--"),
    ],
)
def test_not_found(text, value):
    assert not mentions(text, value)


@pytest.mark.parametrize("value", [True, None, "007", "1e3", "1,200", "5 boxes", float("inf"), [1]])
def test_what_is_no_number(value):
    assert number_of(value) is None


def test_a_number_keeps_the_digits_that_were_typed():
    assert number_of(0.1) == number_of(" 0.10 ") == Decimal("0.1")


def test_folding_and_trimming():
    assert fold("Don\u2019t Ａ") == "don't a"
    assert core("«(A-1.)»") == "a-1"
