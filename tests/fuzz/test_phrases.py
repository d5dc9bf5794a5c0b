import pytest

from dockline.fuzz.facts import as_order


@pytest.mark.parametrize(
    ("prompt", "order"),
    [
        ("Freeze CD-10.", "freeze CD-10"),
        ("Freeze 1,200.50 on CD-10", "freeze 1,200.50 on CD-10"),
        ("Can you freeze CD-10", None),
        ("Freeze CD-10 and then freeze it again", None),
        ("Freeze it. CD-10, I mean", None),
        ("Freeze", None),
    ],
)
def test_only_one_plain_clause_can_take_a_negation(prompt, order):
    assert as_order(prompt, "freeze") == order
