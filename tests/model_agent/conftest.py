from dataclasses import dataclass

import pytest

from tests.http_stub import serving
from tests.model_agent.support import in_turn, model_at
from tests.own_agent import ASK, suite
from tests.support import read_report, read_traces


@pytest.fixture(autouse=True)
def _no_real_key(monkeypatch):
    for name in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name, raising=False)


@dataclass
class Played:
    code: int
    result: dict
    trace: dict
    seen: list

    def steps(self, kind):
        return [step for step in self.trace["steps"] if step["type"] == kind]

    def messages(self, request=-1):
        return self.seen[request]["body"]["messages"]


@pytest.fixture
def play(cli, agent_may_call_nothing):
    """Runs one case against a model that gives these answers."""

    def run(*answers, case=ASK, model=None, policy=None, flags=(), **agent):
        with serving(answers[0] if callable(answers[0]) else in_turn(*answers)) as stub:
            suite({"model": model_at(stub, **model or {}), **agent}, [case], policy)
            finished = cli("run", *flags)
        assert finished.code != 2, finished.err
        return Played(finished.code, read_report()["results"][0], read_traces()[0], stub.seen)

    return run
