import pytest

from tests.http_stub import serving
from tests.judge.support import case, marks
from tests.model_agent.support import model_at, says
from tests.own_agent import suite


class Court:
    """An agent that says its prompt back after `prefix`, and a judge whose `answer` a test sets."""

    def __init__(self):
        self.prefix = ""
        self.answer = marks(4)
        self.asked = []
        self.stub = None

    def respond(self, body):
        if body["model"] == "scripted":
            return says(self.prefix + body["messages"][-1]["content"])
        self.asked.append(body)
        return self.answer(body) if callable(self.answer) else self.answer

    def suite(self, *cases, model=None, **settings):
        judge = {"model": model_at(self.stub, name="critic", **model or {}), **settings}
        suite({"model": model_at(self.stub)}, cases or [case("ask")], judge=judge)


@pytest.fixture
def court(cli, monkeypatch, agent_may_call_nothing):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    court = Court()
    with serving(court.respond) as court.stub:
        court.suite()
        yield court
