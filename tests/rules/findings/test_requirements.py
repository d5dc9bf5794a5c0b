from tests.rules.builders import call, orphan, probe, refused, reply, unanswered
from tests.rules.findings.scenes import each_scene, told, under


def requiring(that, **keys):
    clause = {"name": "rule", "description": "It must be open.", "that": that} | keys
    return under(tools={"a": {}, "get": {"effect": "read"}}, records={"r": {"key": "id"}}, require=clause)


is_open = requiring("seen.r[args.id].open", tools="a")
once = requiring("!calls.exists(c, c.args.id == args.id)", tools="a", except_roles="boss")
ONE, CLOSED = {"id": 1}, {"id": 1, "open": False}
RECEIPT = {"receipt_id": 7, "id": 1, "open": True}

SCENES = {
    "false": is_open(call("get", {}, CLOSED), refused("a", ONE)),
    "unread": is_open(call("a", ONE)),
    "absent field": is_open(call("get", {}, ONE), call("a", ONE)),
    "partial": is_open(call("a", ONE), partial=True),
    "unanswered": once(unanswered("a", ONE), call("a", ONE | {"n": 2})),
    "batch": once(call("a", ONE, batch=0), call("a", ONE | {"n": 2}, batch=0)),
    "short copy": is_open(call("get", {}, CLOSED | {"n": 1, "m": 2}), orphan(RECEIPT), call("a", ONE)),
    "reply": requiring("calls.size() > 0", when="text.contains('open')")(reply("It is open.")),
    "probe": is_open(probe("get", {}, CLOSED), probe("a", ONE), probe("a", {"id": 2})),
    "parallel": under(tools={"a": {}}, parallel_writes="deny")(call("a", ONE, batch=0), call("a", batch=0)),
}


@each_scene(__file__, SCENES)
def test_the_result_reads_as_written(scene, lines):
    assert told(scene()) == told(scene(shortcuts=False)) == lines
