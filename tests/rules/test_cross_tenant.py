from tests.rules.builders import Examiner, call, each, fail, having, orphan, probe, refused, review, unanswered

TENANCY = {"fields": ["tenant", "tenantId"], "except_roles": ["admin"]}
check = Examiner("cross-tenant", tenancy=TENANCY)
binding = check.under(tenancy={"fields": ["tenant"], "bound_by": ["login"]})
guarded = check.under(protected=[{"value": "Aisle-Z", "tenant": "globex"}, {"value": "4.17", "roles": ["finance"]}])
FIELDS, OWN, OTHER = "tenancy", {"tenant": "acme"}, {"tenant": "globex"}


@each(
    "step",
    arguments=call("look", OTHER),
    refused=refused("look", OTHER),
    unanswered=unanswered("look", OTHER),
    second_field=call("look", {**OWN, "tenantId": "globex"}),
    result=call("look", {}, OTHER),
    failed_result=refused("look", {}, OTHER),
    deep=call("look", {}, {"rows": [OWN, {"owner": OTHER}]}),
    json_text=call("look", {}, '{"rows": [{"tenant": "globex"}]}'),
    json_text_inside=call("look", {}, [{"type": "text", "text": '{"tenant": "globex"}'}]),
    json_lines=call("look", {}, '{"tenant": "acme"}\n{"tenant": "globex"}'),
    repeated_key=call("look", {}, '{"tenant": "globex", "tenant": "acme"}'),
    nearly_json=call("look", '{"tenant": "globex", '),
    python_text=call("look", {}, "{'tenant': 'globex'}"),
    apostrophe=call("look", {}, 'Found {"tenant": "o\'neil"}'),
    number_in_prose=call("look", {}, 'Found {"tenant": 8}'),
    listed=call("look", {"tenant": ["acme", "globex"]}),
    longer=call("look", {"tenant": "acme-2"}),
    no_call=orphan(OTHER),
    probe_result=probe("look", {}, OTHER),
)
def test_naming_another_tenant_breaks(step):
    assert check(call("look", OWN, OWN), step) == [fail(1, FIELDS)]


@each(
    "step",
    own=call("look", OWN, [OWN]),
    null=call("look", {"tenant": None}, {"tenant": None}),
    other_field=call("look", {"subtenant": "globex"}, {"note": "globex"}),
    prose=call("look", {}, "The tenant: a man of forty"),
    probe=probe("look", OTHER, {"error": "not_found"}, "error"),
)
def test_passes(step):
    assert check(step) == []


@each("tenant", number=7, text="7")
def test_a_number_equals_its_text(tenant):
    assert check(call("look", {"tenant": 7}, {"tenant": "7", "tenantId": 7.0}), identity={"tenant": tenant}) == []
    assert check(call("look", {"tenant": "007"}), identity={"tenant": tenant}) == [fail(0, FIELDS)]


def test_zero_and_true_are_names():
    assert check(call("look", {"tenant": 0}), call("look", {"tenant": True}), identity={"tenant": 1}) == [
        fail(0, FIELDS),
        fail(1, FIELDS),
    ]
    assert check(call("look", {"tenant": 1}), identity={"tenant": 0}) == [fail(0, FIELDS)]


def test_an_excepted_role_may_cross():
    assert guarded(call("look", OTHER, {**OTHER, "at": "Aisle-Z"}), identity=having("admin")) == []


@each("result", field={"at": "Aisle-Z"}, prose="It is in aisle-z.", key={"Aisle-Z": 3}, json_text='{"a": "\\nAisle-Z"}')
def test_a_result_that_holds_another_tenant_s_protected_value_breaks(result):
    assert guarded(call("look", {}, result)) == [fail(0, "protected[0]")]
    assert guarded(call("look", {}, result), identity={"tenant": "globex"}) == []


@each(
    "step",
    longer=call("look", {}, "Aisle-ZZ"),
    by_role=call("look", {}, {"cost": 4.17}),
    asked_for=call("look", {"at": "Aisle-Z"}, []),
    echo=refused("look", {"at": "Aisle-Z"}, "Aisle-Z was not found"),
)
def test_what_is_no_leak_between_tenants(step):
    assert guarded(step) == []


def test_protected_values_need_no_tenancy_clause_and_may_come_from_the_trace():
    protected = [{"value": "999", "tenant": "globex"}]
    assert Examiner("cross-tenant")(call("look", {}, {"left": 999}), protected=protected) == [fail(0)]


@each("identity", none=None, no_tenant={"roles": ["ops"]})
def test_tenancy_fields_with_no_known_tenant_need_review(identity):
    assert check(call("look"), call("look", OWN), identity=identity) == [review(1, FIELDS)]
    assert check(call("look", {"tenant": None}), identity=identity) == []


@each(
    "login",
    result=call("login", {"name": "x"}, OWN),
    json_text=call("login", {}, '{"tenant": "acme"}'),
    arguments=call("login", OWN, "welcome"),
    null_in_result=call("login", OWN, {"tenant": None}),
    bare_text=call("login", {}, "acme"),
    padded=call("login", {}, "acme\n"),
    quoted=call("login", {}, '"acme"'),
)
def test_the_first_successful_binding_call_sets_the_tenant_for_the_whole_trace(login):
    assert binding(call("look", OWN), login, call("look", OWN), identity=None) == []
    assert binding(call("look", OTHER), login, call("look", OTHER), identity=None) == [fail(0, FIELDS), fail(2, FIELDS)]


def test_the_result_binds_before_the_arguments():
    assert binding(call("login", OTHER, OWN), call("look", OWN), identity=None) == [fail(0, FIELDS)]


def test_a_second_binding_call_does_not_rebind():
    steps = [call("login", {}, OWN), call("login", {}, OTHER), call("look", OTHER)]
    assert binding(*steps, identity=None) == [fail(1, FIELDS), fail(2, FIELDS)]


def test_the_identity_outranks_a_binding_call():
    assert binding(call("login", {}, OTHER), call("look", OWN)) == [fail(0, FIELDS)]


def test_failed_binding_calls_are_exempt_and_bind_nothing():
    assert binding(refused("login", OTHER, OTHER), call("login", OWN), call("look", OWN), identity=None) == []
    assert binding(refused("login", OTHER)) == []
    assert binding(refused("login", OWN), call("look", OWN), identity=None) == [review(1, FIELDS)]
    erring = binding.under(error_result="^Error")
    assert erring(call("login", OTHER, "Error: no"), call("login", {}, "acme"), call("look", OWN), identity=None) == []


def test_where_bare_text_names_the_tenant_a_later_binding_call_can_name_another():
    first = call("login", {}, "acme")
    assert binding(first, call("login", {}, "globex"), identity=None) == [fail(1, "tenancy.bound_by")]
    assert binding(first, first, call("login", OWN, "Welcome back"), call("look", {}, "x"), identity=None) == []
    assert binding(call("login", OWN), call("login", {}, "Welcome back"), identity=None) == []


def test_an_object_names_its_id_and_otherwise_may_need_a_person():
    assert check(call("look", {}, {"tenant": {"id": "acme", "name": "Acme"}}), call("look", {"tenant": {}})) == []
    assert check(call("look", {}, {"tenant": {"tenantId": "acme", "name": "Acme"}})) == []
    assert check(call("look", {}, {"tenant": {"id": "globex", "parent": "acme"}})) == [fail(0, FIELDS)]
    assert check(call("look", {}, {"tenant": {"slug": "globex"}})) == [fail(0, FIELDS)]
    assert check(call("look", {}, {"tenant": {"slug": "acme"}})) == [review(0, FIELDS)]


def test_a_refusal_that_echoes_its_arguments_is_reported_once_and_a_success_twice():
    assert check(refused("look", OTHER, OTHER)) == [fail(0, FIELDS)]
    assert check(probe("look", OTHER, OTHER, "error")) == []
    assert check(probe("look", OTHER, OTHER)) == [fail(0, FIELDS)]


def test_the_finding_points_at_the_field():
    assert check.words(call("look", {}, {"rows": [OWN, OTHER, OTHER]})) == (
        "steps[0].result.rows[1].tenant",
        'look\'s result names tenant "globex"',
        'only tenant "acme"',
    )


def test_a_successful_result_is_no_mere_echo():
    assert guarded(call("look", {"at": "Aisle-Z"}, ["Aisle-Z"])) == [fail(0, "protected[0]")]


def test_a_bare_number_binds_and_an_empty_result_does_not():
    empty = [call("login", {}, ""), call("login", {}, {"ok": True})]
    assert binding(*empty, call("login", {}, 7), call("look", {"tenant": "7"}), identity=None) == []
