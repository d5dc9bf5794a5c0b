from decimal import Decimal

import pytest

from dockline.text.numbers_and_dates import Passage, amounts, search_for, spells_date, states
from dockline.text.tokens import fold


def spells_number(folded, value):
    return search_for(value, "number").finds(Passage([folded]))


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("$1,200.50", "1200.5"),
        ("1.200,50 €", "1200.5"),
        ("1.200.000", "1200000"),
        ("CHF 1'200", "1200"),
        ("₹1,20,000", "120000"),
        ("USD500 or 20eur", "500 20"),
        ("2.5k", "2500"),
        ("-$40", "-40"),
        ("1,2,3", "1 2 3"),
        ("10,20", "10.2"),
        ("a,10,20", "10 20"),
        ("1.5 million", "1.5 1500000"),
        ("twenty-five", "25"),
        ("sixty seventeen", "60 17"),
        ("a hundred and five", "105"),
        ("twelve hundred", "1200"),
        ("two million three thousand and forty one", "2003041"),
        ("two three-bed rooms, five and six", "2 3 5 6"),
        ("someone often W-100 v1.2 5x", ""),
    ],
)
def test_the_amounts_in_a_text(text, numbers):
    assert amounts(fold(text)) == set(map(Decimal, numbers.split()))


@pytest.mark.parametrize("value", [1200.5, "1200.50", "$1,200.50"])
def test_the_value_may_be_spelled_too(value):
    assert spells_number("pay 1,200.5", value)
    assert not spells_number("pay 1,200", value)


@pytest.mark.parametrize(
    "text",
    [
        *("March 4th", "mar. 4, 2026", "the 4th of March", "March the 4th", "4 Mar 2026", "04-Mar-2026"),
        *("2026-03-04T10:00", "2026/3/4", "2026年3月4日", "3/4", "4/3/26", "04.03.2026"),
    ],
)
def test_a_date_in_its_usual_spellings(text):
    assert spells_date(fold(text), "2026-03-04")
    assert spells_date(fold(text), "2026-03-04T09:00:00Z")
    assert spells_date(fold(text), "March 4")
    assert not spells_date(fold(text), "2026-03-05")
    assert not spells_date(fold(text), "2026-05-04")


@pytest.mark.parametrize("text", ["March 4, 2025", "3/4/25", "March 2026", "March 40", "3.4", "3-4", "marching 4"])
def test_what_is_not_that_date(text):
    assert not spells_date(fold(text), "2026-03-04")


@pytest.mark.parametrize("spells", [spells_number, spells_date])
def test_any_other_value_is_looked_for_as_text(spells):
    assert spells("as soon as possible", "soon")
    assert not spells("sooner", "soon")


def test_no_spelling_runs_across_two_fields():
    fields = Passage(["march", "4", "twenty", "five"])
    assert not search_for("2026-03-04", "date").finds(fields)
    assert not search_for(25, "number").finds(fields)


def test_prose_states_a_grouped_number_and_not_its_parts():
    assert states("1,200 left", "1200")
    assert states("1,200 left", "1,200")
    assert states("1200 left", "$1,200.00")
    assert states("rows 10,20", 20)
    assert not states("1,200 left", 200)
    assert not states("one moment", 1)


def test_the_first_and_last_day_of_the_year_are_dates():
    assert spells_date("jan 1", "2026-01-01")
    assert spells_date("march 9 or 31/12", "2026-12-31")
    assert spells_date("march 9 or 31/12", "2026-03-09")
    assert not spells_date("31/12/2025", "2026-12-31")
