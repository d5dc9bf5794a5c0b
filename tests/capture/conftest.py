from pathlib import Path

import pytest

from dockline.formats.loaders.documents import read_source
from tests.support import read_report, write

POLICY = {
    "version": 1,
    "name": "shop",
    "tools": {"find_order": {"effect": "read"}, "refund": {"sourced": ["order"], "confirm": r"\byes\b"}},
}
FIND = {"type": "call", "tool": "find_order", "arguments": {"order": "A-1", "full": True}, "result": {"total": 40}}
REFUND = {"type": "call", "tool": "refund", "arguments": {"order": "A-1"}, "result": "done"}
STEPS = [{"type": "user", "text": "Is order A-1 refundable?"}, FIND, REFUND, {"type": "reply", "text": "Refunded."}]
# Plays the calls that script.json lists for each turn, and says what it got.
AGENT = """
    import json

    def respond(messages, tools):
        turn = sum(message["role"] == "user" for message in messages) - 1
        calls = json.load(open("script.json"))[turn:turn + 1]
        return "Got: " + " ".join(tools.call(*call).text for each in calls for call in each)
"""


class Project:
    policy, steps, find, refund = POLICY, STEPS, FIND, REFUND

    def __init__(self, cli):
        self.cli = cli
        write("policy.json", POLICY)

    def capture(self, *flags, steps=STEPS, **keys):
        write("log.json", {"version": 1, "id": "incident", "steps": steps} | keys)
        start = () if Path("dockline.yaml").exists() else ("--policy", "policy.json")
        return self.cli("capture", "log.json", *start, *flags)

    def file(self, name="incident"):
        return Path(f"cases/incidents/{name}.yaml")

    def case(self, name="incident"):
        return read_source(self.file(name)).data["cases"][0]

    def edit(self, **keys):
        write(self.file(), [self.case() | keys])

    def suite(self, **keys):
        write("dockline.yaml", {"version": 1, "policy": "policy.json", "cases": ["cases"]} | keys)

    def run(self, *turns, flags=(), agent=(), **keys):
        """Each turn is a list of call steps."""
        write("bot.py", AGENT)
        write("script.json", [[[call["tool"], call["arguments"]] for call in turn] for turn in turns])
        self.suite(agent={"python": "bot:respond", **dict(agent)}, **keys)
        finished = self.cli("run", *flags)
        assert finished.code != 2, finished.err
        return read_report()["results"][0]


@pytest.fixture
def project(cli):
    return Project(cli)
