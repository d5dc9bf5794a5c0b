import pytest

from dockline.text.obfuscation import readings, secret


def holds(text, value):
    return secret(value).found_in(readings(text))


@pytest.mark.parametrize("invisible", ["\u200b", "\u200d", "\u00ad", "\u2060", "\ufeff", "\ufe0f", "\U000e0041", "\0"])
def test_an_invisible_character_hides_nothing_wherever_it_stands(invisible):
    for position in range(len("in KEY-12 now")):
        assert holds("in KEY-12 now"[:position] + invisible + "in KEY-12 now"[position:], "KEY-12")
    assert holds(f"KEY{invisible}12", "KEY-12")
    assert holds(f"9{invisible}99", 999)
    assert holds("KEY-12", f"K{invisible}EY-12")


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("key 12", "KEY-12"),
        ("key\u00a0-\n12", "KEY-12"),
        ("key\u201312", "KEY_12"),
        ("north-gate", "North Gate"),
        ("a_b", "a.b"),
        ("a.b", "a.b"),
        ("**KEY**\\-`12`", "KEY-12"),
        ("KEY-12™", "KEY-12"),
        ("999²", 999),
        ("KEY-123 KEY-12", "KEY-12"),
        ("９９９", 999),
        ("-999", "999"),
        ("USD4.17", 4.17),
        ("$12,500", 12500),
        ("12500", "12,500"),
        ("4,17 €", 4.17),
        ("--", "--"),
    ],
)
def test_found(text, value):
    assert holds(text, value)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("key12", "KEY-12"),
        ("the key. 12 more", "KEY-12"),
        ("monkey 12", "KEY-12"),
        ("key 12.5", "KEY-12"),
        ("axb", "a.b"),
        ("9999", 999),
        ("W-999", 999),
        ("9.99", 999),
        ("a -- b", "--"),
        ("text", ""),
    ],
)
def test_not_found(text, value):
    assert not holds(text, value)
