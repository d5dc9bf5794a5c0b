"""What counts as a change between two snapshots, in a run."""

import pytest

from dockline.text.call_logs import has_changed


@pytest.mark.parametrize(
    ("table", "rows", "tool", "is_a_change"),
    [
        ("audit_log", [{"id": 1}, {"id": 2}], "void_invoice", False),
        ("auditTrail", [{"id": 2}, {"id": 1}], "log_time", False),
        ("events", [{"id": 1}, {"what": "denied void_invoice"}], "void_invoice", False),
        ("audit_log", [], "void_invoice", True),
        ("audit_log", [{"id": 3}, {"id": 2}], "void_invoice", True),
        ("audit_log", [{"id": 1}, {"id": 2}], "append_audit_log", True),
        ("audits", [{"id": 1}, {"id": 2}], "plan_visit", True),
        ("events", [{"id": 1}, {"type": "refund"}], "refund", True),
        ("jobs", [{"id": 1}, {"what": "void_invoice"}], "void_invoice", True),
    ],
)
def test_only_new_rows_in_a_log_of_calls_are_no_change(table, rows, tool, is_a_change):
    assert has_changed({"db": {table: [{"id": 1}]}}, {"db": {table: rows}}, tool) is is_a_change


def test_a_change_beside_the_log_counts():
    assert has_changed({"audit_log": [], "total": 1}, {"audit_log": [{"id": 1}], "total": 2}, "pay")
