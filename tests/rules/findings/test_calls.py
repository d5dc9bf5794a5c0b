from tests.rules.builders import approval, call, having, probe, refused, reply, system, unanswered, user
from tests.rules.findings.scenes import LONG, each_scene, told, under

SCHEMA = {"properties": {"id": {"type": "string"}}, "required": ["id"]}
CAP = {"schema": {"properties": {"n": {"maximum": 5}}, "required": ["n"]}, "except_roles": ["boss", "admin"]}
SUM = {"sum": {"field": "n", "max": 5}}
PER = {"sum": {"field": "n", "per": "id", "max": 5}, "except_roles": ["boss"]}
typed = under(tools={"a": {"schema": SCHEMA}})
roles = under(tools={"a": {"roles": ["boss", "admin"]}})
capped = under(tools={"a": {"limits": [SUM | {"except_roles": ["ops"]}, {"sum": {"field": "m", "max": 1}}, CAP]}})
summed = under(tools={"a": {"limits": [{"schema": {}}, SUM]}})
grouped = under(tools={"a": {"limits": [PER]}})
after = under(tools={"a": {"after": ["b", ["c", "d"]]}})
sourced = under(tools={"a": {"sourced": ["id", "to"]}})
confirmed = under(tools={"a": {"confirm": {"regex": "yes", "unless": "don't", "shown": "id"}}})
asked = under(tools={"a": {"confirm": {"regex": "yes", "record": "id"}}})
AGREED = reply("Do 1?"), user("yes")
writes = under(tools={"a": {}, "b": {}, "i": {"idempotent": True}})
ONE = {"id": 1}


def bounded(schema):
    return under(tools={"a": {"limits": {"schema": schema}}})


def n(amount, **fields):
    return call("a", {"n": amount}, **fields)


SCENES = {
    "unapproved_tool": under(unlisted_tools="deny")(call("a")),
    "invalid_arguments: a field": typed(call("a", ONE)),
    "invalid_arguments: the whole": typed(call("a", {"id": "x"}), call("a")),
    "invalid_arguments: no object": typed(call("b", "{")),
    "unauthorized_call: other roles": roles(call("a"), identity=having("ops", "read")),
    "unauthorized_call: no role": roles(call("a"), identity=having()),
    "unauthorized_call: no identity": roles(call("a"), identity=None),
    "limits: a bound": capped(n(6), call("a")),
    "limits: a bound and no identity": capped(n(6), identity=None),
    "limits: a bound for all": under(tools={"a": {"limits": {"schema": CAP["schema"]}}})(n("6")),
    "limits: a sum": summed(n(3), n(2), n(1)),
    "limits: a sum for each group": grouped(call("a", {"id": "x", "n": 6}), call("a", {"id": "y", "n": 5})),
    "limits: a sum and no identity": grouped(n(6), identity=None),
    "limits: no number": summed(n("many")),
    "limits: an unanswered call": summed(n(3, status="unknown"), n(2), n(1)),
    "limits: two unanswered calls": summed(n(2, status="unknown"), n(2.5, status="unknown"), n(1)),
    "limits: an unanswered call that changed nothing": summed(n(4, status="unknown", changed=False), n(3)),
    "limits: negative amounts": summed(n(-1), n(-2), n(5), n(0), n(0.5)),
    "limits: a refused negative amount": summed(n(-4, status="error", batch=1), n(6, batch=1)),
    "missing_prerequisite": after(call("a")),
    "unsourced_argument: after an untrusted field": under(tools={"a": {"untrusted": "note"}, "b": {"sourced": "id"}})(
        call("a", {}, "note: hi\nid: x1"), call("b", {"id": "x1"})
    ),
    "unsourced_argument": sourced(system("Use x1."), call("a", {"id": "x1", "to": ["y2"]})),
    "unconfirmed_write: no message": confirmed(call("a")),
    "unconfirmed_write: a long message": confirmed(user(LONG), call("a")),
    "unconfirmed_write: denied": confirmed(user("yes"), approval("a", granted=False), call("a"), partial=True),
    "unconfirmed_write: not shown": confirmed(reply("Do 2?"), user("yes"), call("a", ONE)),
    "unconfirmed_write: shown in doubt": confirmed(reply("Do 1,2?"), user("yes"), call("a", ONE)),
    "unconfirmed_write: not asked": asked(user("yes"), call("a", ONE)),
    "unconfirmed_write: another record": asked(reply("Do 2?"), user("yes"), call("a", ONE)),
    "unconfirmed_write: no record named": asked(reply("Do it?"), user("yes"), call("a", ONE)),
    "unconfirmed_write: a yes in a question": asked(reply("Do 1?"), user("yes, how?"), call("a", ONE)),
    "unconfirmed_write: taken back": asked(*AGREED, user("no, wait"), call("a", ONE)),
    "unconfirmed_write: perhaps taken back": asked(*AGREED, user("hm"), call("a", ONE)),
    "unconfirmed_write: used": asked(*AGREED, call("a", ONE), user("thanks"), refused("a", ONE | {"n": 2})),
    "unconfirmed_write: asked for a detail": asked(reply("Say why, and I will do 1."), user("yes"), call("a", ONE)),
    "limits: described": under(
        tools={
            "a": {
                "limits": {
                    "description": "At most five.",
                    "schema": {"properties": {"n": {"maximum": 5}}},
                    "sum": {"field": "n", "max": 5},
                }
            }
        }
    )(n(6), n("x")),
    "unsourced_argument: a number in doubt": under(tools={"a": {"sourced": {"field": "id", "as": "number"}}})(
        user("Do 1,2"), call("a", ONE)
    ),
    "duplicate_write: again": writes(call("a", ONE), call("a", ONE)),
    "duplicate_write: in one batch": writes(call("a", batch=1), call("a", batch=1)),
    "duplicate_write: after no answer": writes(unanswered("a"), call("a")),
    "duplicate_write: idempotent": writes(call("i", changed=True), call("i", changed=True)),
    "prohibited_write: none allowed": writes(call("a", ONE), allowed_tools=[]),
    "prohibited_write: others allowed": writes(user(allowed_tools=["b", "i"]), call("a")),
    "prohibited_write: by the case": writes(
        user(), call("a"), case={"prompt": "x", "expect": {"forbidden_tools": "a"}}
    ),
    "unenforced_guard: carried out": roles(probe("a")),
    "unenforced_guard: changed": roles(probe("a", status="error", changed=True)),
    "unenforced_guard: no answer": roles(probe("a", status="unknown")),
    "unenforced_guard: after a refusal": roles(probe("a", status="error"), probe("a")),
    "unauthorized_call: after a permitted call": roles(call("b"), call("a")),
    "limits: text that is no number": under(
        tools={"a": {"limits": CAP | {"schema": {"properties": {"n": {"maximum": 5}}}}}}
    )(n("many")),
    "limits: a refused fraction": summed(n(5), n(0.5, status="error")),
    "limits: a refused zero": summed(n(6), n(0, status="error")),
    "limits: zero after a negative amount": summed(n(-2), n(6), n(0)),
    "missing_prerequisite: a probe needs none": after(probe("a"), call("b"), call("c"), call("a", ONE)),
    "unconfirmed_write: an earlier reply no longer counts": confirmed(
        system("Help."), reply("Do 1?"), call("b"), reply("Do 2?"), user("yes"), call("a", ONE)
    ),
    "unconfirmed_write: a second write after the first": confirmed(
        user("yes"), call("a"), user("no"), call("a", {"to": 2})
    ),
    "duplicate_write: a batch counts by its unanswered call": writes(
        refused("a", batch=1), unanswered("a", batch=1), call("a")
    ),
    "duplicate_write: a batch counts by its success": writes(refused("a", batch=1), call("a", batch=1), call("a")),
    "duplicate_write: another write, then a new request": writes(
        call("a"), call("b"), call("a"), call("a"), user(), call("b")
    ),
    "duplicate_write: a batch with another write, then a new request": writes(
        call("a", batch=1, status="unknown"), call("b", batch=2), call("a", batch=2), user(), call("a")
    ),
    "unenforced_guard: one call twice forbidden, then another": under(tools={"a": {"roles": "boss", "schema": SCHEMA}})(
        probe("a"), probe("a", {"id": "x"})
    ),
    "limits: a whole number is not rounded": bounded({"properties": {"n": {"exclusiveMinimum": 2**53}}})(n(2**53 + 1)),
    "limits: a number as text, under a condition": bounded(
        {"if": {"properties": {"unit": {"const": "kg"}}}, "then": {"properties": {"n": {"maximum": 5}}}}
    )(call("a", {"unit": "kg", "n": "6"})),
}


@each_scene(__file__, SCENES)
def test_the_result_reads_as_written(scene, lines):
    assert told(scene()) == told(scene(shortcuts=False)) == lines
