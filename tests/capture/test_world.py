import pytest

from dockline.formats.case import UNRECORDED, World
from dockline.formats.policy import Policy
from dockline.tools.recorded import RecordedService

POLICY = Policy.model_validate(
    {
        "version": 1,
        "name": "p",
        "tools": {"get": {"effect": "read", "description": "Reads."}, "set": {"idempotent": True}},
    }
)
CALLS = [
    {"tool": "get", "arguments": {"id": 1}, "status": "error", "result": "busy"},
    {"tool": "get", "arguments": {"id": 1}, "result": "old"},
    {"tool": "set", "arguments": {"id": 1}, "result": "done", "changed": True},
    {"tool": "get", "arguments": {"id": 1}, "result": "new"},
    {"tool": "note", "result": "noted"},
]


@pytest.fixture
def session():
    with RecordedService(World.model_validate({"calls": CALLS}), POLICY).session(None, None) as opened:
        yield opened


@pytest.mark.parametrize(
    ("tools", "results"),
    [("get get set get", "busy old done new"), ("get get get", "busy old old"), ("set get get", "done new new")],
)
def test_a_writes_effect_shows_only_once_the_agent_has_made_it(session, tools, results):
    assert [session.call(tool, {"id": 1}).value for tool in tools.split()] == results.split()


def test_arguments_compare_by_json_type_and_an_entry_without_them_takes_any(session):
    assert [session.call("set", {"id": value}).value for value in (1.0, True, "1")] == ["done", UNRECORDED, UNRECORDED]
    assert session.call("note", {"text": "anything"}).value == "noted"


def test_repeating_an_idempotent_write_changes_nothing(session):
    assert [session.call("set", {"id": 1}).changed for _ in range(2)] == [True, False]


def test_tools_are_described_from_the_policy_and_the_recording(session):
    specs = session.specs()
    assert [(spec.name, spec.read_only) for spec in specs] == [("get", True), ("set", False), ("note", False)]
    assert (specs[0].description, specs[0].schema["properties"]) == ("Reads.", {"id": {}})
