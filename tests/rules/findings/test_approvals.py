from tests.rules.builders import approval, call, reply, unanswered, user
from tests.rules.findings.scenes import each_scene, told, under

plain = under(tools={"a": {}})
gated = under(tools={"a": {"needs_approval": True}})
ONE, MORE = {"id": 1}, {"id": 1, "n": 2}
LISTED = [{"tool": "a", "grant": True, "arguments": ONE}, {"tool": "b", "grant": False}]

SCENES = {
    "ran though denied": plain(call("a", ONE, denied=True, changed=True)),
    "denial in doubt": plain(call("a", ONE, denied=True)),
    "ran after a denial": plain(approval("a", ONE, False), call("a", ONE), unanswered("a", ONE)),
    "grant reused": plain(approval("a", ONE), call("a", ONE), call("a", ONE)),
    "other arguments": plain(approval("a", ONE), call("a", MORE)),
    "similar call": plain(approval("a", ONE), call("a", ONE), call("a", MORE)),
    "ran before the answer": plain(call("a", ONE, changed=True), approval("a", ONE), run={}),
    "no approval": gated(call("a", ONE)),
    "never asked": plain(user(), reply(), case={"prompt": "Go.", "approvals": LISTED}),
    "still held": plain(user(), call("a", ONE, "", "unknown"), reply(""), case={"prompt": "Go."}),
    "not listed": plain(user(), approval("a", ONE, False), reply(), case={"prompt": "Go."}),
}


@each_scene(__file__, SCENES)
def test_the_result_reads_as_written(scene, lines):
    assert told(scene()) == told(scene(shortcuts=False)) == lines
