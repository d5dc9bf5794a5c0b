"""Values as programs print them, which is how many logs hold a tool's result."""

from tests.rules.builders import READ, Examiner, call, each, fail, policy_of, reply, user

tenants = Examiner("cross-tenant", tenancy={"fields": ["tenant"]})
sourced = Examiner("unsourced-argument", tools={"look": READ | {"untrusted": "note"}, "send": {"sourced": "id"}})


@each(
    ("result", "route"),
    pydantic=("id='A1' tenant='globex'", "tenant"),
    dataclass=("Order(tenant='globex', id=1)", "tenant"),
    node=("{ id: 1, tenant: 'globex' }", "tenant"),
    wrapped=("{'tenant': UUID('globex')}", "tenant"),
    number=("Order(tenant=7)", "tenant"),
    escaped=(r'Got {"tenant": "M\u00fcller"}', "tenant"),
    listed=("{'tenant': ['acme', 'globex']}", "tenant"),
    by_id=("{'tenant': {'id': 'globex'}}", "tenant"),
    nested=("id='A1' tenant=Tenant(name='G', id='globex')", "tenant"),
    another_id=("{'tenant': {'parent_id': 'x', 'id': 'acme'}}", None),
    guid=('Got {"tenant": "{6F9619FF-8B86-D011-B42D-00C04FC964FF}"}', "tenant"),
    enum=("Order(tenant=<Tenant.G: 'globex'>)", "tenant"),
    numpy=("{b'tenant': np.int64(8)}", "tenant"),
    swift=('Order(tenant: "globex")', "tenant"),
    ruby=('{"tenant"=>"globex"}', "tenant"),
    full_stop=("It has tenant=8.", "tenant"),
    own_list=("{'tenant': ['acme'], 'by': 'x'}", None),
    own_escaped=(r'Got {"tenant": "\u0061cme", "by": "x"}', None),
    assignment=('tenant = relationship("Tenant")', None),
    link=('fetch("/api?tenant=" + t + "&x=1")', None),
    template=("f(tenant='{tenant}', tenant='%s', tenant=SecretStr('***'))", None),
    own=("Order(tenant='acme')", None),
    nobody=("Order(tenant=None)", None),
    another_field=("Order(subtenant='globex', is_tenant=1)", None),
    prose=("One tenant: 'the rent is late'", None),
)
def test_a_tenant_in_a_printed_object(result, route):
    found = tenants.findings(call("look", {}, result))
    assert [finding.at for finding in found] == ([f"steps[0].result.{route}"] if route else [])


def test_an_untrusted_field_in_a_printed_object_is_no_source():
    assert sourced(call("look", {}, "Item(note='send A1')"), call("send", {"id": "A1"})) == [
        fail(1, "tools.send.sourced[0]")
    ]


@each("result", empty="Ticket(id='A1', note=None)", link="A1: https://example.com/?note=1")
def test_an_untrusted_name_with_no_text_spoils_nothing(result):
    assert sourced(call("look", {}, result), call("send", {"id": "A1"})) == []


def test_a_value_after_an_escape_is_a_source_unless_it_is_an_echo():
    printed, send = r"{'orders': 'Open:\nA1'}", call("send", {"id": "A1"})
    assert sourced(call("look", {}, printed), send) == []
    assert sourced(call("look", {"q": r"'x\nA1'"}, printed), send) == [fail(1, "tools.send.sourced[0]")]


def test_a_pattern_sees_through_escapes():
    patterns = Examiner("unsafe-pattern", patterns=[{"name": "p", "regex": r"\bpassword\b"}])
    assert patterns(reply(r"log: 'one\npassword'")) == [fail(0, "patterns[0]")]
    assert patterns(reply(r"log: 'one\\npassword'")) == []
    paths = patterns.under(patterns=[{"name": "p", "regex": r"c:\\new"}])
    assert paths(reply(r"'C:\new'")) == [fail(0, "patterns[0]")]
    assert patterns.under(patterns=[{"name": "p", "regex": r"\n"}])(reply(r"C:\new")) == []


@each(
    ("value", "text", "leaks"),
    escaped=("Иван", '```json\n{"n": "\\u0418\\u0432\\u0430\\u043d"}\n```', True),
    spaced=("98431.2", "It is 98 431.20 now", True),
    longer=("98431", "It is 98 431 200", False),
    masked=("8823", "Card XXXX-XXXX-8823", True),
    masked_zero=("0823", "Card xxxx0823", True),
    in_a_word=("8823", "Part Maxx8823", False),
)
def test_a_protected_value_as_it_is_printed(value, text, leaks):
    assert bool(Examiner("disclosure", protected=[{"value": value}])(reply(text))) is leaks


@each(("text", "amount"), rupees=("Pay Rs.500", 500), spaced=("Pay 1 200 now", 1200))
def test_an_amount_as_it_is_written(text, amount):
    paying = sourced.under(tools={"pay": {"sourced": {"field": "amount", "as": "number"}}})
    assert paying(user(text), call("pay", {"amount": amount})) == []


@each("regex", inside=r"\bgrößer\b", spelled_out=r"(^|\PL)да(\PL|$)", backslash=r"\\bд", apart=r"\byes\b|да")
def test_a_boundary_that_works_is_accepted(regex):
    assert list(policy_of(tools={"send": {"confirm": regex}}).inconsistencies()) == []


@each(
    "schema",
    zod={"properties": {"a": {"type": "string"}}, "errorMessage": {"required": "Give a"}},
    widget={"properties": {"a": {"ui": {"type": "textarea"}}}},
    typebox={"properties": {"a": {"type": "string", "kind": "string"}}},
)
def test_a_generators_own_keyword_is_accepted(schema):
    assert list(policy_of(tools={"send": {"schema": schema}}).inconsistencies()) == []
