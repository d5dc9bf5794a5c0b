"""An agent that flakes as a test tells it to. It runs in the test's process, in the router's place."""

from collections import Counter

from dockline.formats.agent import AgentError
from dockline.formats.steps import Reply
from tests.own_agent import suite

TOOLS = {
    "inventory.lookup": {"effect": "read"},
    "wave.release": {"roles": ["ops"]},
    "wave.status": {"effect": "read", "sourced": {"field": "waveNumber", "on_miss": "review"}},
}


class FlakyAgent:
    """Each letter of a case's script is one run.

    P passes, M misses an expectation, E errs, R declares no outcome (a review), X breaks an invariant, D leaves one
    undecided, and K is Ctrl-C.
    """

    def __init__(self, monkeypatch):
        self.scripts, self.runs = {}, Counter()
        monkeypatch.setattr("dockline.run.case_runner.open_agent", lambda *_: self)

    def suite(self, scripts, keys=None, policy=None, **more):
        self.scripts = scripts
        self.runs.clear()
        expect = {"outcome": "answer", "says": "kept"}
        cases = [{"id": n, "as": "reader", "prompt": n, "expect": expect} | (keys or {}).get(n, {}) for n in scripts]
        suite({"routes": "unused.yaml"}, cases, {"tools": TOOLS} | (policy or {}), **more)

    def start(self, tools):
        self._tools = tools
        return self

    def respond(self, request):
        letter = self.scripts[request.prompt][self.runs[request.prompt]]
        self.runs[request.prompt] += 1
        if letter == "K":
            raise KeyboardInterrupt
        if letter == "E":
            raise AgentError("the model answered 429")
        self._tools.call("inventory.lookup", {"sku": "WIDGET-100"})
        if letter in "XD":
            self._tools.call("wave.release" if letter == "X" else "wave.status", {"waveNumber": "W-100"})
        return Reply(text="lost" if letter == "M" else "kept", outcome=None if letter == "R" else "answer")
