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


def test_a_suggested_case_holds_no_redacted_value(cli):
    cli("init", "--example")
    edit("policies/warehouse.json", '"tools":', '"redact": {"fields": ["sku"]}, "tools":')
    done = cli("mutate", "--case", "lookup-*", "--mutant", "mock/tenant-reads")
    assert "Fill in what is redacted" in done.out
    assert "WIDGET-200" not in done.out + "".join(file.read_text() for file in Path("dockline-out").iterdir())
