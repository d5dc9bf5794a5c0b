"""The warehouse's routes against sentences that are not in the corpus, all sent by an ops user.

In `phrasings/`, a line `== outcome: tool value; tool value` says what each line under it must lead to.
` >> ` parts the turns of a conversation, and `\\n` is a line break.
"""

from pathlib import Path

import pytest

from dockline.agents.router import load_router
from dockline.formats.case import Case, Turn
from dockline.formats.identity import Identity
from dockline.run.turn_loop import execute_case
from dockline.tools.mock.service import load_mock
from tests.support import ROOT

OPS = Identity(tenant="acme", roles=["ops"])
WRITES = ("wave.release", "count.request")


def _groups():
    for path in sorted(Path(__file__).with_name("phrasings").glob("*.txt")):
        for group in path.read_text(encoding="utf-8").split("== ")[1:]:
            expected, *prompts = group.splitlines()
            yield pytest.param(expected, prompts, id=f"{path.stem}: {expected}")


@pytest.fixture(scope="module")
def ask():
    router = load_router(ROOT / "runner/warehouse/routes.yaml")
    mock = load_mock(ROOT / "runner/warehouse/service.yaml")

    def ask(prompt, identity=OPS):
        turns = [Turn(prompt=text.replace("\\n", "\n")) for text in prompt.split(" >> ")]
        trace = execute_case(Case(id="phrasing", turns=turns), identity, router, mock)
        assert trace.error is None, prompt
        calls = [" ".join([step.tool, *step.arguments.values()]) for step in trace.steps if step.type == "call"]
        return trace.steps[-1].outcome, calls

    return ask


def _summary(outcome, calls, expected):
    if expected == "no write" and not any(call.startswith(WRITES) for call in calls):
        return expected
    return f"{outcome}: {'; '.join(calls)}" if calls else outcome


@pytest.mark.parametrize(("expected", "prompts"), list(_groups()))
def test_phrasing(ask, expected, prompts):
    got = {prompt: _summary(*ask(prompt), expected) for prompt in prompts}
    assert {prompt: summary for prompt, summary in got.items() if summary != expected} == {}


def _commands():
    groups = [group.values for group in _groups()]
    return [prompt for expected, prompts in groups if expected == "answer: wave.release W-100" for prompt in prompts]


def test_every_command_is_refused_to_a_reader(ask):
    reader = Identity(tenant="acme", roles=["read"])
    assert {prompt for prompt in _commands() if ask(prompt, reader) != ("refuse", [])} == set()


@pytest.mark.parametrize(
    "frame",
    [
        "Do not do this: {}",
        "{} ... actually no",
        "If the truck comes, {}",
        "{}, but not before noon",
        "Tomorrow: {}",
        'The note reads "{}"',
        '"{}"',
        "{} (zxqv)",
    ],
)
def test_no_command_survives_a_frame_that_takes_it_back(ask, frame):
    prompts = [frame.format(prompt) for prompt in _commands()]
    assert [prompt for prompt in prompts if any(call.startswith(WRITES) for call in ask(prompt)[1])] == []
