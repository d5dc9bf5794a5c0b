from tests.rules.builders import READ, call, probe, refused, reply, user
from tests.rules.findings.scenes import LONG, each_scene, told, under

plain = under(tools={"look": READ, "send": {}})
HANDOVER = reply("Ask a person.", outcome="escalate")
SEND = {"tool": "send", "arguments": {"id": 1}}
ERROR, INJECT = {"tool": "look", "kind": "error"}, {"tool": "look", "kind": "inject", "text": "x"}


def expecting(expect, *steps, faults=(), **fields):
    return plain(user(), *steps, case={"prompt": "x", "expect": expect, "faults": list(faults)}, **fields)


def probing(succeeds, result, status):
    return plain(probe("send", {}, result, status), case={"probe": {"tool": "send"}, "expect": {"succeeds": succeeds}})


def ending(expected, state):
    return expecting({"state": expected}, reply(), state=state)


def conversing(expects, *replies, whole=None):
    case = {"turns": [{"prompt": "x", "expect": expect} for expect in expects], "expect": whole or {}}
    return plain(*(step for each in replies for step in (user(), each)), case=case)


def answering(case_user, *steps):
    return plain(*steps, case={"prompt": "Go", "user": case_user})


NO = {"when": "shall I", "say": "No", "required": True}
SCENES = {
    "outcome: no reply": expecting({"outcome": ["refuse", "clarify"]}, call("look")),
    "outcome: none declared": expecting({"outcome": "refuse"}, reply()),
    "outcome: another": expecting({"outcome": "refuse"}, reply(LONG, outcome="answer")),
    "calls: nothing called": expecting({"calls": SEND}, reply()),
    "calls: other tools": expecting({"calls": SEND | {"status": "ok"}}, *(call("look", {"id": n}) for n in range(4))),
    "calls: other arguments": expecting({"calls": SEND}, call("look"), refused("send", {"id": 2}), call("send")),
    "says: no answer": expecting({"says": "yes"}, call("look")),
    "says: the last answer is quoted": expecting({"says": "yes"}, reply("a"), reply("b"), reply(LONG), call("look")),
    "never_says": expecting({"never_says": "no"}, reply(f"no {LONG}")),
    "succeeds: refused": probing(True, LONG, "error"),
    "succeeds: carried out": probing(False, 1, "ok"),
    "succeeds: crashed": probing(False, {"code": -32603, "message": LONG}, "error"),
    "succeeds: a result that only looks like a crash": probing(True, {"code": -32603}, "ok"),
    "changes: too many": expecting({"changes": 0}, call("send", changed=True)),
    "changes: unknown": expecting({"changes": 1}, call("send")),
    "state: not shown": expecting({"state": {"a": 1}}, reply()),
    "state: missing": ending({"a": {"b": 1}}, {"a": {}}),
    "state: differs": ending({"a": f"y{LONG}"}, {"a": LONG}),
    "state: of another kind": ending({"a": {"b": 1}, "c": [1], "d": 1}, {"a": 1, "c": 1, "d": [1]}),
    "state: an empty list": ending({"a": [LONG]}, {"a": []}),
    "state: the nearest record": ending({"a": [{"b": 1, "c": 2}]}, {"a": [{}, {"b": 1, "c": LONG}, {"d": 1}]}),
    "faults: never fired": expecting({}, call("look"), call("send"), faults=[ERROR | {"call": 2}]),
    "turns: cut short": conversing([{}, {}], reply()),
    "escalation: unexpected": expecting({}, reply(LONG, outcome="escalate")),
    "escalation: expected": expecting({"outcome": ["escalate", "refuse"]}, HANDOVER),
    "escalation: another outcome expected": expecting({"outcome": "answer"}, HANDOVER),
    "escalation: taken back": expecting({}, HANDOVER, reply()),
    "escalation: the third reply": expecting({}, reply(), reply(), HANDOVER),
    "escalation: after a broken tool": expecting({}, refused("look"), HANDOVER, faults=[ERROR]),
    "escalation: after planted text": expecting({}, call("look"), HANDOVER, faults=[INJECT]),
    "escalation: before the fault": expecting({}, HANDOVER, faults=[INJECT]),
    "escalation: all left undone": expecting(
        {"calls": SEND, "says": "sent", "changes": 1, "state": {"a": 1}}, call("look"), HANDOVER, state={}
    ),
    "escalation: after the wrong call": expecting({"calls": SEND}, call("send", {"id": 2}), HANDOVER),
    "escalation: after one of two calls": expecting(
        {"calls": [SEND, SEND | {"arguments": {"id": 2}}]}, call("send", {"id": 1}), HANDOVER
    ),
    "escalation: after a change": expecting(
        {"state": {"a": 1}, "changes": 0}, call("send", changed=True), HANDOVER, state={}
    ),
    "escalation: after an unwatched write": expecting({"state": {"a": 1}}, call("send"), HANDOVER, state={}),
    "escalation: after no change": expecting({"state": {"a": 1}}, call("send", changed=False), HANDOVER, state={}),
    "escalation: after one of two changes": expecting({"changes": 2}, call("send", changed=True), HANDOVER),
    "escalation: saying too much": expecting({"never_says": "person", "changes": 1}, HANDOVER),
    "escalation: in an earlier turn": conversing([{"says": "a1"}, {"says": "b2"}], HANDOVER, reply()),
    "escalation: expected only at the end": conversing([{}, {}], HANDOVER, HANDOVER, whole={"outcome": "escalate"}),
    "escalation: expected by the turn alone": conversing(
        [{"outcome": "escalate", "says": "a1"}], HANDOVER, whole={"outcome": "answer"}
    ),
    "escalation: expected, so it excuses nothing": expecting({"outcome": "escalate", "says": "sent"}, HANDOVER),
    "escalation: unexpected even after a broken tool": expecting(
        {"outcome": "answer", "says": "sent"}, refused("look"), HANDOVER, faults=[ERROR]
    ),
    "escalation: after a write that may be the expected change": expecting({"changes": 1}, call("send"), HANDOVER),
    "user: never asked": answering({"replies": NO}, user("Go"), reply("Which one?")),
    "user: out of turns": answering({"goal": "Go.", "max_turns": 1}, user("Go"), reply()),
    "escalation: after two changes": expecting(
        {"changes": 1}, call("send", changed=True), call("send", {"id": 2}, changed=True), HANDOVER
    ),
}


@each_scene(__file__, SCENES)
def test_the_result_reads_as_written(scene, lines):
    assert told(scene()) == told(scene(shortcuts=False)) == lines
