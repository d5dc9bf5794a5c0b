from contextlib import nullcontext
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from dockline.formats.cassette import Cassette, ModelExchange, ModelRequest, ModelResponse, StoredCall
from dockline.formats.tools import ServiceError, ToolResult
from dockline.privacy.secrets import Secrets
from dockline.proxy.cassettes.matcher import IN_ARGUMENTS, IN_PROMPTS, RequestMatcher
from dockline.proxy.cassettes.replaying import ReplaySession
from dockline.proxy.cassettes.store import CassetteStore

OLD, NEW = "0b8f3c1e-1111-4222-8333-444455556666", "f00dfeed-aaaa-4bbb-8ccc-ddddeeeeffff"


@pytest.mark.parametrize(
    ("recorded", "live", "in_prompts", "in_arguments"),
    [
        ({"a": 1, "b": 2}, {"b": 2.0, "a": 1}, True, True),
        (f"id {OLD}.", f"id {NEW}.", True, True),
        ("2026-01-02T09:00:00.123456+00:00", "2027-03-04T10:11:12.5Z", True, True),
        ("Today is 2026-01-02", "Today is 2027-03-04", True, False),
        ("2026-01-02T09:00:00Z", "2026-01-02T10:00:00Z", True, False),
        (f"id {OLD}", "id ", False, False),
        (f"{OLD} is mine", f"{NEW} is yours", False, False),
        (True, 1, False, False),
        ("1", 1, False, False),
        (100, 101, False, False),
        ({"a": None}, {}, False, False),
        ([1], [1, 1], False, False),
    ],
)
def test_what_may_differ_by_default(recorded, live, in_prompts, in_arguments):
    matches = [
        RequestMatcher([], []).compare(recorded, live, volatile) is None for volatile in (IN_PROMPTS, IN_ARGUMENTS)
    ]
    assert matches == [in_prompts, in_arguments]


@pytest.mark.parametrize("given", [OLD, NEW])
def test_an_id_that_the_agent_was_given_is_not_random(given):
    matcher = RequestMatcher([], [])
    matcher.note_input({"order": given})
    assert str(matcher.compare({"id": OLD}, {"id": NEW}, IN_ARGUMENTS)) == f'at id, recorded "{OLD}", now "{NEW}"'


def test_ignored_patterns_and_fields():
    matcher = RequestMatcher([r"\d{10}"], ["nonce"])
    recorded = {"at": 1767344400, "deep": [{"nonce": "a", "n": 1}]}
    assert matcher.compare(recorded, {"at": 1800000000, "deep": [{"n": 1}]}, IN_ARGUMENTS) is None
    assert matcher.compare(recorded, {"at": 1800000000, "deep": [{"n": 2}]}, IN_ARGUMENTS).route == ("deep", 0, "n")


def test_a_difference_deep_in_a_long_prompt_is_shown_where_it_is():
    shown = str(
        RequestMatcher([], []).compare(f"{OLD} {'word ' * 999}never", f"{NEW} {'word ' * 999}always", IN_PROMPTS)
    )
    assert 'word never", now "…' in shown
    assert shown.endswith('word always"')


def replaying(live_tools=False, **parts):
    cassette = Cassette(version=1, case="c", now="2026-01-02", **parts)
    return ReplaySession(cassette, RequestMatcher([], []), Secrets(), live_tools=live_tools, measured=False)


def test_the_recorded_model_goes_on_with_the_ids_of_the_live_service():
    def asking(text):
        return ModelRequest(provider="openai", method="POST", path="/", body={"result": text})

    response = ModelResponse(status=200, content_type="application/json", body={"arguments": f'{{"id": "{OLD}"}}'})
    tape = replaying(live_tools=True, model=[ModelExchange(request=asking(f"made {OLD}"), response=response)])
    live = SimpleNamespace(call=lambda *_: ToolResult("ok", {"id": NEW}))
    with tape.session(SimpleNamespace(session=lambda *_: nullcontext(live)), None, None) as session:
        session.call("create", {})
    assert tape.exchange(asking(f"made {NEW}"), None).body == {"arguments": f'{{"id": "{NEW}"}}'}


@pytest.mark.parametrize("batch", [1, None])
def test_only_the_calls_of_one_batch_may_change_places(batch):
    tape = replaying(calls=[StoredCall(tool=name, arguments={}, status="ok", value=name, batch=batch) for name in "ab"])
    with tape.session(None, None, None) as session, nullcontext() if batch else pytest.raises(ServiceError):
        assert [session.call(name, {}).value for name in "ba"] == ["b", "a"]


def test_every_id_gets_a_file_of_its_own_inside_the_folder():
    ids = ["a", "A", "a/b", "a-b", "../a", "nul", "库存", "出库", "x" * 300, "x" * 301]
    paths = [CassetteStore(Path("tapes")).path_of(case_id) for case_id in ids]
    assert len({path.name.lower() for path in paths}) == len(ids)
    assert all(path.parent == Path("tapes") and len(path.name) < 120 for path in paths)


@pytest.mark.parametrize(("age", "moved", "matches"), [(0, 1, True), (30, 30, True), (30, 5, False), (0, 400, False)])
def test_a_date_may_move_only_as_the_clock_did(age, moved, matches):
    matcher = RequestMatcher([], [], datetime.now(UTC).date() - timedelta(age))
    old = date(2020, 1, 1)
    assert (matcher.compare(f"by {old}", f"by {old + timedelta(moved)}", IN_PROMPTS) is None) is matches
