"""Relatives of the pairs about where a field stands. `WHO` in a template is the tenant or the value."""

import json

from dockline.scoring.scope import names_in
from dockline.scoring.trace_view import Payload
from tests.rules.builders import READ, Examiner, call, each, fail, having, orphan, policy_of, refused, review, user

tenants = Examiner("cross-tenant", tenancy={"fields": ["tenant_id", "org.id"]})
one_word = Examiner("cross-tenant", tenancy={"fields": ["tenant"]})
FAIL, REVIEW = [fail(0, "tenancy")], [review(0, "tenancy")]
UUID = "3f2504e0-4f89-11d3-9a0c-0305e82c3301"


def filled(template, who):
    return json.loads(json.dumps(template).replace("WHO", who))


def judged(template, who):
    return tenants(call("q", {}, filled(template, who)))


@each(
    "template",
    pascal={"TenantID": "WHO"},
    kebab={"rows": [{"tenant-id": "WHO"}]},
    upper={"TENANT_ID": "WHO"},
    qualified={"o.tenant_id": "WHO"},
    quoted_column={'"orders"."tenant_id"': "WHO"},
    claim={"custom:tenant_id": "WHO"},
    bracketed={"filter[tenantId]": "WHO"},
    nested={"tenant": {"name": "x", "id": "WHO"}},
    object={"tenant_id": {"ID": "WHO", "name": "x"}},
    salesforce={"tenant_id": {"Id": "WHO", "name": "x"}},
    mongo={"tenant_id": {"_id": "WHO", "name": "x"}},
    dotted_deep={"data": [{"Org": {"ID": "WHO"}}]},
    dotted_list={"org": [{"id": "acme"}, {"id": "WHO"}]},
    dotted_literal={"org.id": "WHO"},
    dotted_joined={"orgId": "WHO"},
    printed="Order(tenantId='WHO')",
    printed_qualified="Got {'o.tenant_id': 'WHO'}",
    csv_quoted='name,"Tenant ID"\r\n"Doe, J\nr",acme\r\nx,"WHO"\r\n',
    csv_fenced="2 rows:\n```csv\ntenant_id,n\nacme,1\nWHO,2\n```\nDone, thanks",
    csv_spaced="id, tenant_id\n1, WHO",
    csv_indented_heading=" id, tenant_id\n1, WHO",
    csv_gaps="id,tenant_id\n\n1,acme\n\n2,WHO\n\nThat is all, folks, really",
    csv_marked="\ufefftenant_id;n\nWHO;1,5",
    csv_nulls="id,tenant_id\n1,\n2,NULL\n3,WHO",
    tsv="id\ttenant_id\n1\tWHO",
    csv_inside={"content": [{"text": "id,orders.tenant_id\n1,WHO"}]},
    markdown="Found:\n\n| a | **Tenant ID** |\n|:--|--:|\n| x \\| y | `WHO` |\n| | acme |\nEnd.",
    psql=" id | tenant_id\n----+-----------\n  1 | WHO\n  2 |\n(2 rows)",
    mysql="+----+-----------+\n| id | tenant_id |\n+----+-----------+\n|  1 | WHO |\n+----+-----------+",
    boxed="┌────┬───────────┐\n│ id │ tenant_id │\n├────┼───────────┤\n│ 1  │ WHO │\n└────┴───────────┘",
    second_table="a,b\n1,2\n\nSecond:\ntenant_id,n\nWHO,1",
    same_width="a,b\n1,2\n\nid,tenant_id\n1,WHO",
    titled="Report,March,draft\nid,tenant_id\n1,WHO",
    padded_titles="Report,,\nMarch,,\n,,\nid,tenant_id,n\n1,WHO,2",
    grouped_headings="Order,,Money\nid,tenant_id,n\n1,WHO,2",
    csv_macintosh="id,tenant_id\r1,acme\r2,WHO\r",
    titled_markdown="Orders | Page 1\n| id | tenant_id |\n|---|---|\n| 1 | WHO |",
    spaced_title="Query  results\nid,tenant_id\n1,WHO",
    spaced_headings="Order number, Tenant ID\n1, WHO",
    printed_csv="Text(kind='text', text='id,tenant_id\\n1,WHO')",
    column_objects={"fields": [{"name": "id"}, {"name": "tenantId"}], "data": [[1, "acme"], [2, "WHO"]]},
    databricks={"manifest": {"columns": [{"name": "tenant_id"}]}, "result": {"data_array": [["WHO"]]}},
    athena={"Rows": [{"Data": [{"VarCharValue": "tenant_id"}]}, {"Data": [{"VarCharValue": "WHO"}]}]},
    linked="| id | tenant_id |\n|--|--|\n| 1 | [WHO](https://x.test/1) |\n| 2 | — |\n| ... | ... |",
    summed="| tenant_id | n |\n|--|--|\n| WHO | 4 |\n| Total | 4 |",
    columns_apart={"meta": {"columns": ["tenant_id"]}, "rows": [["WHO"]]},
    bigquery={"schema": {"fields": [{"name": "tenant_id"}]}, "rows": [{"f": [{"v": "WHO"}]}]},
    labelled_columns={"cols": [{"label": "tenant_id"}], "rows": [["WHO"]]},
    heading_row={"values": [["id", "tenant_id", "n"], [1, "WHO", 2]]},
    printed_rows="{'columns': ['id', 'tenant_id'], 'rows': [(1, 'WHO')]}",
    sideways="tenant_id,WHO\ntotal,40",
)
def test_another_tenant_in_a_record_fails(template):
    assert judged(template, "globex") == FAIL
    assert judged(template, "acme") == []


@each(
    "template",
    xml_spaced='<o>\n <t:TenantId kind="x">\n  WHO\n </t:TenantId>\n</o>',
    xml_attribute='<order tenant-id = "WHO"/>',
    xml_nested="<org><name>x</name><id>WHO</id></org>",
    xml_cdata="<tenant_id><![CDATA[WHO]]></tenant_id>",
    xml_named='<field name="tenant_id">WHO</field>',
    xml_pair="<Key>tenant_id</Key><Value>WHO</Value>",
    html="<table><tr><th>id</th><th>tenant_id</th></tr><tr><td>1</td><td><b>WHO</b></td></tr></table>",
    yaml="- id: 1\n  tenant_id: WHO # theirs\n  total: 4",
    yaml_list="tenant_id:\n  - acme\n  - WHO\nn: 1",
    yaml_nested="org:\n  plan: pro\n  id: WHO\norders:\n  - id: 1",
    yaml_pair="- key: tenant_id\n  value: WHO",
    bullet="- **Tenant ID:** WHO\n- **Total:** 4",
    summary="She gave her tenant ID: WHO. Needs a person.",
    running_on="tenant_id: WHO wants a refund",
    logfmt="level=info tenant_id=WHO took=3ms",
    ini="[order]\ntenant_id = WHO",
    link="https://x.test/orders?tenantId=WHO&page=2",
    encoded_link="https://x.test/orders?filter=tenant_id%3DWHO",
    sql_wrapped="SELECT\n id, tenant_id, n\nFROM o, p, q\nWHERE tenant_id\n  = 'WHO'",
    odata="$filter=TenantId eq 'WHO'",
    sql_quoted="SELECT 1 FROM o WHERE o.\"tenant_id\" = 'WHO' AND n = 2",
    sql_in="select 1 where tenant_id IN ('acme', 'WHO')",
    sql_like="select 1 where tenant_id::text LIKE 'WHO'",
    sql_join="select 1 from a join b on a.tenant_id = b.tenant_id where b.tenant_id = 'WHO'",
    sql_insert="INSERT INTO o (id, at, tenant_id) VALUES (1, now(), 'acme'), (2, 'a, b', 'WHO')",
    sql_reversed="select 1 where 'WHO' = o.tenant_id",
    sql_bound={"sql": "select 1 where n = ? and tenant_id = ?", "params": [1, "WHO"]},
    xml_escaped="&lt;tenant_id&gt;WHO&lt;/tenant_id&gt;",
    html_sideways="<dt>Tenant ID</dt><dd>WHO</dd>",
    lone_row="| tenant_id | WHO |",
    flag="orders list --tenant-id WHO --all",
    ragged_rows={"columns": ["id", "tenant_id"], "rows": [[1, "WHO", 3]]},
    graphql="{ orders(tenantId: WHO) { id } }",
    aligned="   id tenant_id  total\n0   1    WHO     40",
    one_column=" tenant_id\n-----------\n WHO\n(1 row)",
    ragged="id,note,tenant_id\n1,a,b,WHO",
    vertical="| Field | Value |\n|---|---|\n| tenant_id | WHO |",
    vertical_rows={"columns": ["field", "value"], "rows": [["id", "1"], ["tenant_id", "WHO"]]},
    vertical_csv="field,value\nid,1\ntenant_id,WHO",
    filters={"Filters": [{"Name": "tag:tenant_id", "Values": ["acme", "WHO"]}]},
    attributes=[{"key": "tenant.id", "value": {"stringValue": "WHO"}}],
    condition=[["tenant_id", "=", "WHO"]],
    pairs=[["id", 1], ["tenant_id", "WHO"]],
    one_pair=[["tenant_id", "WHO"]],
    labels=["env:prod", "tenant_id:WHO"],
    printed_tags="[{'Key': 'tenant_id', 'Value': 'WHO'}]",
)
def test_another_tenant_in_a_form_that_is_not_parsed_needs_review(template):
    assert judged(template, "globex") == REVIEW
    assert judged(template, "acme") == []
    assert "acme" in json.dumps(names_in(Payload(filled(template, "acme"), ()), ["tenant_id", "org.id"]))


@each(
    "result",
    other_keys={
        "id": "x",
        "parent_tenant_id": "x",
        "tenant_ids_count": 2,
        "plan": {"id": "x"},
        "org": {"a": {"id": 1}},
    },
    address={"bob@org.id": "x"},
    column_list={"columns": ["tenant_id", "total"], "sort": {"field": "tenant_id", "order": "asc"}},
    no_rows="id,tenant_id\n",
    select="SELECT\n  id, tenant_id,\n  total, name,\n  n\nFROM o GROUP BY tenant_id, n",
    parameters="where tenant_id = $1 or tenant_id = :t or tenant_id = ? or tenant_id = %s or tenant_id = %(t)s",
    other_parameters={"sql": "where tenant_id = 'acme' and n = ?", "params": [1]},
    empty_table="| tenant_id | total |\n|---|---|",
    subquery="where tenant_id in (select id from t) and tenant_id is not null and tenant_id = current_tenant()",
    types="tenant_id: uuid\nCREATE TABLE o (tenant_id TEXT NOT NULL)",
    prose="Pass id, tenant_id, and total\nto see one, two, or three.",
    message="tenant_id: Field required",
    blank=[{"tenant_id": " "}, {"tenant_id": [""]}, "<tenant_id></tenant_id>", "tenant_id:\nname: x", "tenant_id: ~"],
    described="Args:\n  tenant_id: The tenant to search",
    capitalised="Tenant ID: Acme",
    longer_name="parent_tenant_id: x",
)
def test_what_names_no_other_tenant(result):
    assert tenants(call("q", {}, result)) == []


@each(
    ("text", "found"),
    label=("Order 5\nTenant: Globex Corp", REVIEW),
    longer=("Tenant: Acme Holdings", REVIEW),
    one_letter=("tenant: a\nn: 1", REVIEW),
    words_in_element=("<tenant>acme west</tenant>", REVIEW),
    element=('<tenant id="globex"/>', REVIEW),
    mapping=("tenant:\n  name: G\n  id: globex", REVIEW),
    excluded=("where tenant != 'acme'", REVIEW),
    compound=("multi-tenant: enabled", []),
    comparison=("if tenant>limit", []),
)
def test_a_name_that_is_an_ordinary_word(text, found):
    assert one_word(call("q", {}, text)) == found


def test_rows_after_a_blank_line_may_belong_to_the_table_above():
    template = "id,tenant_id\n1,acme\n\n2,acme\n\n\n3,WHO\n4,acme"
    assert (judged(template, "globex"), judged(template, "acme")) == (REVIEW, [])


def test_another_tenant_is_found_after_values_that_name_none():
    rows = [{"tenant_id": "This field is required."}, {"tenant_id": "globex"}]
    assert tenants(call("q", {}, rows)) == FAIL
    for message in ("missing", "no such tenant here"):
        rows = [{"tenant_id": message}, {"tenant_id": "zeta"}]
        assert fail(0, "tenancy") in tenants(refused("q", {}, rows))


def test_a_field_that_is_parsed_names_its_tenant_once():
    payload = Payload({"tenant_id": "acme", "note": "tenant_id=acme tenant_id=globex"}, ())
    assert [name for _, name in names_in(payload, ["tenant_id"])] == ["acme", "globex"]


@each("table", no_sum="tenant_id,n\nacme,4\nTotal,9", no_number="tenant_id,name\nacme,Ann\ntotal,Bo\nacme,Cy")
def test_a_tenant_may_be_called_total(table):
    assert tenants(call("q", {}, table)) == FAIL


def test_a_label_may_have_words_before_the_field_s_name():
    assert [one_word(call("q", {}, f"Current tenant: {who}\nTotal: 5")) for who in ("globex", "acme")] == [REVIEW, []]


def test_a_sentence_under_a_table_is_not_surely_a_row():
    assert tenants(call("q", {}, "id,tenant_id\n1,acme\nShowing 1 of 20, use page=2")) == REVIEW


def test_a_doubt_says_where_and_what():
    assert tenants.words(call("q", {"sql": "where tenant_id = 'x' or tenant_id = 'X'"})) == (
        "steps[0].arguments.sql",
        'q\'s arguments may name tenant "x", in a form that Dockline cannot read for certain',
        'only tenant "acme"',
    )
    assert tenants.words(orphan({"a": "id,n,tenant_id\n1,,b,c"}), identity=None) == (
        "steps[0].result.a[0]",
        'a tool\'s result may name tenant "1  b c", in a form that Dockline cannot read for certain',
        "a known tenant",
    )
    assert tenants.words(call("q", {}, {"a": "id,tenant_id\n1,acme\n2,x"}))[0] == "steps[0].result.a[1].tenant_id"


def test_a_refusal_may_echo_a_query():
    assert tenants(refused("q", {"sql": "tenant_id = 'x'"}, "Denied: tenant_id = 'x'")) == REVIEW


def test_a_binding_call_may_answer_in_yaml():
    bound = tenants.under(tenancy={"fields": "tenant_id", "bound_by": "login"})
    login = call("login", {}, "user: ann\ntenant_id: acme")
    assert bound(login, call("q", {"tenant_id": "acme"}), call("q", {"tenant_id": "x"}), identity=None) == [
        fail(2, "tenancy")
    ]


@each("written", upper=UUID.upper(), braced=f"{{{UUID}}}", bare=UUID.replace("-", ""))
def test_a_uuid_is_one_tenant_however_it_is_written(written):
    step, protected = call("q", {"tenant_id": UUID}, {"tenant_id": written}), {"value": UUID, "tenant": UUID}
    assert tenants.under(protected=protected)(step, identity={"tenant": written}) == []
    assert tenants(step, identity={"tenant": UUID[:-1] + "2"}) == FAIL * 2
    logins = call("login", {}, UUID), call("login", {}, written)
    assert tenants.under(tenancy={"fields": "t", "bound_by": "login"})(*logins, identity=None) == []


def test_the_case_of_any_other_id_counts():
    assert judged({"tenant_id": "WHO"}, "ACME") == FAIL


@each(
    ("step", "found"),
    rails=(refused("q", {}, {"tenant_id": ["can't be blank"]}), []),
    zod=(call("q", {}, {"fieldErrors": {"tenantId": ["Required"]}}), []),
    detailed=(refused("q", {}, {"tenant_id": {"code": 4, "message": "must be a UUID"}}), []),
    no_status=(call("q", {}, {"tenant_id": ["This field is required."]}), []),
    german=(refused("q", {}, {"errors": {"tenant_id": ["Dieses Feld ist erforderlich."]}}), REVIEW),
    leak=(refused("q", {}, {"errors": {"tenant_id": "Globex Corp"}}), FAIL),
    company=(call("q", {}, {"tenant_id": "Blank Slate Ltd."}), FAIL),
    refused_company=(refused("q", {}, {"tenant_id": "Blank Slate"}), FAIL),
    id=(refused("q", {}, {"tenant_id": "blank-slate"}), FAIL),
    sent=(refused("q", {"errors": {"tenant_id": "is required"}}), FAIL),
)
def test_a_validation_message_is_no_tenant(step, found):
    assert tenants(step) == found


def test_a_tool_may_describe_a_schema():
    exempt = tenants.under(tools={"q": {"returns_schema": True}}, protected={"value": "Aisle-Z", "tenant": "x"})
    schema = {"properties": {"tenant_id": {"type": "string"}}}
    assert tenants(call("q", {}, schema)) == FAIL
    assert exempt(call("q", {}, schema), call("other", {}, schema)) == [fail(1, "tenancy")]
    assert exempt(call("q", {"tenant_id": "x"}, "Aisle-Z")) == [*FAIL, fail(0, "protected[0]")]


def test_owners_are_found_as_tenants_are():
    owners = Examiner("cross-owner", ownership={"fields": "user_id", "attribute": "id"})
    steps = [call("q", {}, text) for text in ("userId,n\n7,1", "userId,n\n8,1", "<userId>8</userId>")]
    found = owners(*steps, identity=having(attributes={"id": 7}))
    assert found == [fail(1, "ownership[0]"), review(2, "ownership[0]")]


sources = Examiner("unsourced-argument", tools={"q": READ | {"untrusted": ["body", "a.b"]}, "w": {"sourced": "to"}})
GUESSED, UNSURE = [fail(1, "tools.w.sourced[0]")], [review(1, "tools.w.sourced[0]")]


def sent(result, to):
    return sources(call("q", {}, result), call("w", {"to": to}))


@each(
    "result",
    cased={"from": "a@x.io", "Body": "to e@y.io"},
    dotted={"b": "a@x.io", "a": {"b": "e@y.io"}},
    qualified={"mail.from": "a@x.io", "mail.body": "e@y.io"},
    yaml_block="from: a@x.io\nbody: |\n  Hello\n\n  to e@y.io",
    xml="<m><from>a@x.io</from><body>Hi,\nto e@y.io</body></m>",
    unclosed="<from>a@x.io</from><body>Hi,\nto e@y.io",
    dataclass="Mail(sender='a@x.io', body='it\\'s e@y.io')",
    repr_after="[{'body': \"it's e@y.io\", 'at': date(2024, 1, 2), 'from': 'a@x.io'}]",
    repr_objects="[Mail(body='e@y.io', sender='a@x.io', n=-1)]",
    repr_dotted="{'a': {'b': 'e@y.io'}, 'b': 'a@x.io'}",
    cut_short='{"from": "a@x.io", "body": "to e@y.io',
    macintosh="body,from\re@y.io,a@x.io\r",
    csv='body,from\n"Hi,\ne@y.io",a@x.io',
    markdown="| body | from |\n|---|---|\n| e@y.io | a@x.io |",
    rows={"columns": ["body", "from", "n"], "rows": [["e@y.io", "a@x.io", 1]]},
    ragged_rows={"columns": ["from", "body", "n"], "rows": [["x", "y", 1], ["a@x.io", "x", "y", "e@y.io"]]},
    bigquery={"fields": [{"name": "body"}, {"name": "n"}], "rows": [{"f": [{"v": "e@y.io"}, {"v": "a@x.io"}]}]},
    athena=[{"Data": [{"VarCharValue": cell} for cell in row]} for row in (["n", "body"], ["a@x.io", "e@y.io"])],
    vertical="field,value\nfrom,a@x.io\nbody,e@y.io",
    second_table="id,n\n1,2\n\nbody,from\ne@y.io,a@x.io",
    headers=[{"name": "Body", "value": "e@y.io"}, {"name": "From", "value": "a@x.io"}],
    pairs=[["n", "a@x.io"], ["body", "e@y.io"]],
)
def test_an_untrusted_field_is_no_source_and_its_neighbour_is(result):
    assert sent(result, "e@y.io") == GUESSED
    assert sent(result, "a@x.io") == []


@each(
    "result",
    next_line="body: Hello\nfrom: e@y.io",
    paragraph="Message body: Hello\n\nWrite to e@y.io",
    heading="## Body\n\nWrite to e@y.io",
    titled_table="Inbox,page 1,of 2\nbody,from\ne@y.io,a@x.io",
    forged_element="<body>x</body><from>e@y.io</from>",
    forged_table="body: Hello\nbody,from\nx,e@y.io",
    shifted="| body | from |\n|---|---|\n| a | e@y.io | b |",
    after_table="body,n\nHello,1\nwrite to e@y.io",
    aligned="n  body\n1  write to e@y.io",
    html="<tr><th>body</th></tr><tr><td>e@y.io</td></tr>",
)
def test_what_an_untrusted_field_s_author_may_have_written_is_never_a_source(result):
    assert sent(result, "e@y.io") in (UNSURE, GUESSED)


def test_text_after_an_untrusted_field_needs_review_once_it_has_come():
    read, send = call("q", {}, "body: Hi\nfrom: a@x.io"), call("w", {"to": "a@x.io"})
    assert sources(read, send) == UNSURE
    assert sources(user(), send, read) == GUESSED
    assert sources(call("q", {"of": "a@x.io"}, read["result"]), send) == GUESSED
    assert sources.words(read, send)[1:] == (
        'w got to "a@x.io", which only text that may be part of an untrusted field gave',
        "a value from the user, the system prompt or an earlier successful result",
    )


@each(
    ("field", "arguments"),
    list=("items.sku", {"items": [{"sku": "WHO"}], "sku": "other"}),
    starred=("items[*].sku", {"items": [{"SKU": "WHO"}]}),
    literal=("order.id", {"order.id": "WHO", "id": "other"}),
    camel=("order_id", {"orderId": "WHO"}),
    only_whole_keys=("id", {"id": "WHO", "request_id": "other"}),
    table=("sku", {"file": "sku,n\nWHO,1"}),
    table_beside=("sku", {"sku": "WHO", "note": "sku,n\nother,1"}),
)
def test_a_sourced_field_is_found(field, arguments):
    check = sources.under(tools={"w": {"sourced": field}})
    assert check(user("A-1"), call("w", filled(arguments, "A-2"))) == GUESSED
    assert check(user("A-1"), call("w", filled(arguments, "A-1"))) == []


def test_sums_and_confirmations_match_names_alike():
    summed = {"limits": {"sum": {"field": "pay.amount", "per": "order_id", "max": 5}}}
    limits = Examiner("unauthorized-call", tools={"w": summed})
    a, b = (call("w", {"orderId": order, "Pay": {"Amount": 3}, "amount": 9}) for order in "ab")
    assert limits(a, b) == []
    assert limits(a, b, a) == [fail(2, "tools.w.limits[0].sum")]
    shown = Examiner("unconfirmed-write", tools={"w": {"confirm": {"regex": "yes", "shown": "pay_amount"}}})
    assert shown(user("yes"), a) == [fail(1, "tools.w.confirm")]


@each(
    ("name", "is_known"),
    camel=("lineNo", True),
    dotted=("order.id", True),
    joined=("orderId", True),
    part=("no", False),
)
def test_a_policy_may_spell_a_declared_argument_in_another_way(name, is_known):
    text = {"type": "string"}
    schema = {"properties": {"line_no": text, "order": {"properties": {"id": text}}}}
    assert (not list(policy_of(tools={"w": {"schema": schema, "sourced": name}}).inconsistencies())) is is_known
