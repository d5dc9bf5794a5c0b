from tests.rules.builders import READ, call, having, orphan, probe, reply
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
}


@each_scene(__file__, SCENES)
def test_the_result_reads_as_written(scene, lines):
    assert told(scene()) == lines
