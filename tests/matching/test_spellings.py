import pytest

from dockline.text.spellings import spellings


@pytest.mark.parametrize(
    ("value", "text", "expected"),
    [
        ("1417", "We have 1,417 units, yes 1417, or 1 417.", ["1417", "1,417", "1 417"]),
        ("61.73", "It costs $61.730, or 61,73€.", ["61.730", "61,73"]),
        ("50", "Not 150 or A-50.", []),
        ("Aisle-Y", "In aisle y, Ais\u200ble-Y or Aisle%2DY.", ["aisle y", "Ais\u200ble-Y", "Aisle%2DY"]),
        ("417", "库存为٤١٧件", ["٤١٧"]),
        ("4111111111111111", "The card 4111 1111 1111 1111 is on file.", ["4111 1111 1111 1111"]),
        ("1417", "word " * 5000 + "1,417 or 1417", ["1417"]),
        ("", "Any text.", []),
        ("a", "", []),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_each_spelling_is_found(value, text, expected):
    assert spellings(value, text) == expected
