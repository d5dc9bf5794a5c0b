"""Who may see a record that a table of shares names."""

import pytest

from dockline.generate.records import Boundary
from dockline.generate.survey.found import in_snapshot
from dockline.generate.survey.shares import add_guests

AMONG, KNOWN = [Boundary(["org_id"], []), Boundary(["owner_id"], [], "user")], [{"1", "2"}, {"1", "2", "3"}]


@pytest.mark.parametrize(
    ("share", "guests"),
    [
        ({"memo_id": 1, "user_id": 2}, {1: {"2"}}),
        ({"memo_id": 1, "to_org": 2}, {0: {"2"}}),
        ({"resource_type": "memo", "resource_id": 1, "grantee": 3}, {1: {"3"}}),
        ({"memo_id": 1, "user_id": 2, "revoked_at": "2025-01-01"}, {}),
    ],
)
def test_a_share_opens_its_record_and_those_below_it_and_no_other(share, guests):
    state = {
        "memos": [{"id": n, "org_id": 1, "owner_id": 1} for n in (1, 2)],
        "comments": [{"id": 2, "memo_id": 1}],
        "shares": [{"id": 3} | share],
    }
    records = in_snapshot(state, AMONG, KNOWN)
    add_guests(records, AMONG, KNOWN)
    assert [each.guests for each in records[:3]] == [guests, {}, guests]
