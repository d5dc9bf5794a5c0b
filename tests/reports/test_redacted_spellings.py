from pathlib import Path

import pytest

from dockline.formats.policy import Redact
from dockline.privacy.masking import hidden
from tests.compare.repo import edit


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("Paid $77,123.50 (77123.50) of 77,124", "Paid $[redacted] ([redacted]) of 77,124"),
        (r'Got {"note": "SSN:\n987-65-4323"}', r'Got {"note": "SSN:\n[redacted]"}'),
    ],
)
def test_another_spelling_is_hidden_too(text, shown):
    config = Redact(fields=["salary"], patterns=[r"\b\d{3}-\d{2}-\d{4}\b"])
    assert hidden(config, text, {"salary": 77123.5}) == shown


@pytest.mark.parametrize(
    ("value", "text", "shown"),
    [
        (125000, "Sie verdient 125.000 €, 125 000 oder ١٢٥٠٠٠, nicht 125", "Sie verdient X €, X oder X, nicht 125"),
        (12.5, "12,50 € und 12,55 €", "X € und 12,55 €"),
        ("4111111111111111", "ß 4111 1111 1111 1111, ending 1111", "ß X, ending 1111"),
        ("078-05-1120", "078051120 or 078051121", "X or 078051121"),
        ("+14155550132", "Call 415.555.0132.", "Call X."),
        ("AT&T", "<td>AT&amp;T</td> ?q=AT%26T", "<td>X</td> ?q=X"),
    ],
)
def test_a_value_is_hidden_as_people_write_it(value, text, shown):
    assert hidden(Redact(fields=["private"]), text, {"private": value}) == shown.replace("X", "[redacted]")


def test_a_suggested_case_holds_no_redacted_value(cli):
    cli("init", "--example")
    edit("policies/warehouse.json", '"tools":', '"redact": {"fields": ["sku"]}, "tools":')
    done = cli("mutate", "--case", "lookup-*", "--mutant", "mock/tenant-reads")
    assert "Fill in what is redacted" in done.out
    assert "WIDGET-200" not in done.out + "".join(file.read_text() for file in Path("dockline-out").iterdir())
