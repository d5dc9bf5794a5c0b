from tests.rules.builders import READ, call, having, orphan, probe, refused, reply, user
from tests.rules.findings.scenes import each_scene, told, under

tenancy = under(tenancy={"fields": "tenant", "bound_by": "login", "except_roles": "admin"})
strict = under(tenancy={"fields": "tenant", "bound_by": "login"})
owned = under(ownership={"fields": "owner", "attribute": "customer"})
VALUES = [{"value": "alpha", "tenant": "globex"}, {"value": "beta", "roles": ["hr", "boss"]}, {"value": "gamma"}]
kept = under(protected=VALUES, tools={"look": READ})
PATTERNS = [{"name": "other", "regex": "absent"}, {"name": "pin", "regex": "pin"}]
usual, verbatim = under(patterns=PATTERNS), under(patterns=PATTERNS, verbatim_patterns=True)
PINS = call("a", {"x": ["", "pin"]}, {"y": "pin"}), orphan("pin"), reply("pin")
FOREIGN = {"tenant": "globex"}
plain = under()


def twin(*steps, **fields):
    return {"world": "others have more", "steps": list(steps), **fields}


def gave(result):
    return call("a", {}, result)


SCENES = {
    "cross_tenant: arguments and results": tenancy(call("a", FOREIGN, [FOREIGN]), orphan(FOREIGN)),
    "cross_tenant: no tenant": tenancy(call("a", {"tenant": ["x", "y"]}), identity=None),
    "cross_tenant: unknown roles": tenancy(call("login", {}, "acme"), call("a", FOREIGN), identity=None),
    "cross_tenant: bound again": strict(call("login", {}, "acme"), call("login", {}, "globex"), identity=None),
    "cross_tenant: bound again, unknown roles": tenancy(call("login", {}, 1), call("login", {}, 2), identity=None),
    "scope: a form that is not parsed": strict(call("a", {"sql": "where tenant = 'x'"}, "<tenant>y</tenant>")),
    "scope: an object with an id": strict(gave({"tenant": [{"id": "acme"}, {"id": "globex"}]})),
    "scope: an object that may be the caller": strict(gave({"tenant": {"name": "acme"}})),
    "scope: nearly JSON": strict(gave({"log": "so {'tenant': 'globex', 'tenant': 7, 'tenant': null"})),
    "cross_owner": owned(call("a", {"owner": 3}), identity=having(attributes={"customer": [1, 2]})),
    "cross_owner: no attribute": owned(gave({"owner": 3})),
    "withheld: in a reply": kept(reply("alpha beta gamma")),
    "withheld: in a write": kept(call("look", {"q": "gamma"}), call("a", {"q": ["gamma"]})),
    "withheld: in results": kept(probe("look", {}, {"a": "alpha", "b": "beta"}), orphan("alpha")),
    "withheld: no identity": kept(reply("alpha beta gamma"), identity=None),
    "withheld: listed by the trace": plain(reply("alpha"), protected=VALUES),
    "unsafe_pattern: everywhere": usual(*PINS),
    "verbatim_pattern: everywhere": verbatim(*PINS),
    "interference: a value": plain(gave({"n": 1}), twins=[twin(gave({"n": 2}))]),
    "interference: a step more": plain(gave(1), twins=[twin(gave(1), reply())]),
    "interference: unsteady": plain(gave([]), twins=[twin(gave([1])), twin(gave([2]), control=True)]),
    "interference: unfinished": plain(gave(1), twins=[twin(error="it died")]),
    "cross_tenant: a refused binding may name the tenant": strict(refused("login", {}, FOREIGN)),
    "cross_tenant: bare text does not rebind an identity": strict(call("login", {}, "globex")),
    "cross_tenant: bare text binds nothing if it fails": strict(
        refused("login", {}, "a"), call("login", {}, "b"), identity=None
    ),
    "cross_tenant: in a batch, a field binds before bare text": strict(
        call("login", {}, "a", batch=1),
        call("login", {}, {"tenant": "b"}, batch=1),
        gave({"tenant": "b"}),
        identity=None,
    ),
    "cross_tenant: in a batch, the order does not bind": strict(
        call("login", {}, {"tenant": "b"}, batch=1), call("login", {}, {"tenant": "a"}, batch=1), identity=None
    ),
    "scope: a name binds before an object": strict(
        call("login", {}, {"tenant": {"name": "a"}, "user": {"tenant": "a"}}), identity=None
    ),
    "scope: objects in a list and an id": strict(gave({"tenant": [{"name": "x"}, {"id": {"name": "y"}}]})),
    "scope: a field beside nearly JSON": strict(gave({"tenant": "globex", "log": "so {'tenant': 'acme'"})),
    "withheld: two reasons are one finding": under(protected={"value": "alpha", "tenant": "globex", "roles": "hr"})(
        reply("alpha")
    ),
    "unsafe_pattern: an invisible character": usual(reply("p\u200bin")),
    "unsafe_pattern: JSON as it was written": under(patterns={"name": "pair", "regex": '"a":'})(gave('{"a": 1}')),
    "unsafe_pattern: anchors": under(patterns={"name": "pin", "regex": "^pin$"})(gave('{"a": 1}'), reply("pin")),
    "unsafe_pattern: the start of the text": under(patterns={"name": "pin", "regex": r"\Apin"})(gave(["a", "pin"])),
    "verbatim_pattern: only in a reply": verbatim(gave("a"), reply("pin")),
    "verbatim_pattern: only in a lone result": verbatim(user(), orphan(["pin", 1])),
    "verbatim_pattern: anchors": under(patterns={"name": "pin", "regex": "^pin$"}, verbatim_patterns=True)(
        gave(["a", "pin", "b"])
    ),
    "interference: a word": plain(gave("has 1"), twins=[twin(gave("has 2"))]),
    "interference: more words": plain(gave("has 1"), twins=[twin(gave("has 1 more"))]),
    "interference: text for a number": plain(gave("1"), twins=[twin(gave(1))]),
    "interference: unsteady words": plain(gave("a"), twins=[twin(gave("b")), twin(gave("a b"), control=True)]),
    "interference: an unsteady status": plain(
        gave(1), twins=[twin(refused("a", {}, 1)), twin(refused("a", {}, 1), control=True)]
    ),
    "interference: an unsteady tool": plain(
        gave(1), twins=[twin(call("b", {}, 1)), twin(call("c", {}, 1), control=True)]
    ),
    "interference: an unsteady status in a result": plain(
        gave({"status": "a"}), twins=[twin(gave({"status": "b"})), twin(gave({"status": "c"}), control=True)]
    ),
    "withheld: from everyone, in a probe's result": kept(probe("look", {}, "gamma")),
    "withheld: a sure reason before a doubtful one": under(
        protected={"value": "alpha", "tenant": "globex", "roles": "hr"}
    )(reply("alpha"), identity={"roles": ["ops"]}),
}


@each_scene(__file__, SCENES)
def test_the_result_reads_as_written(scene, lines):
    assert told(scene()) == told(scene(shortcuts=False)) == lines
