from tests.rules.builders import Examiner, call, each, fail, probe, refused

SCHEMA = {
    "type": "object",
    "required": ["id"],
    "properties": {
        "id": {"type": "string", "pattern": "^W-[0-9]+$"},
        "count": {"type": "integer"},
        "day": {"type": "string", "format": "date"},
        "lines": {"type": "array", "items": {"properties": {"sku": {}}}},
        "extra": {"type": "object"},
    },
}
check = Examiner("invalid-arguments", tools={"send": {"schema": SCHEMA}, "free": {}})
CLAUSE = "tools.send.schema"


@each("arguments", cut='{"id": "W-1"', array=[], number=7, empty="", encoded='{"id": "W-1"}')
@each("tool", with_schema="send", without="free", unlisted="other")
def test_arguments_must_be_an_object(tool, arguments):
    assert [found[:2] for found in check(call(tool, arguments))] == [("fail", 0)]


@each(
    ("arguments", "at"),
    missing=({}, "steps[0].arguments"),
    line_end=({"id": "W-1\n"}, "steps[0].arguments.id"),
    true_for_one=({"id": "W-1", "count": True}, "steps[0].arguments.count"),
    text_for_number=({"id": "W-1", "count": "3"}, "steps[0].arguments.count"),
)
def test_failing_the_schema_breaks(arguments, at):
    assert check(call("send", arguments)) == [fail(0, CLAUSE)]
    assert check.words(call("send", arguments))[0] == at


def test_the_finding_names_the_undeclared_field():
    assert check.words(call("send", {"id": "W-1", "lines": [{"x": 1}]})) == (
        "steps[0].arguments.lines[0].x",
        'send got invalid arguments at lines[0].x: the schema does not declare "x"',
        "arguments that the tool's schema declares and accepts",
    )


@each("more", top={"force": True}, null={"force": None}, deep={"lines": [{"sku": 1}, {"sku": 2, "force": 1}]})
def test_an_undeclared_field_breaks_at_any_depth(more):
    assert check(call("send", {"id": "W-1", **more})) == [fail(0, CLAUSE)]


@each("more", plain={}, whole_float={"count": 3.0}, open_object={"extra": {"a": {"b": 1}}}, format={"day": "soon"})
def test_passes(more):
    assert check(call("send", {"id": "W-1", **more}), call("free", {"any": 1})) == []


def test_a_format_is_asserted_when_the_policy_asks():
    strict = check.under(assert_formats=True)
    assert strict(call("send", {"id": "W-1", "day": "soon"})) == [fail(0, CLAUSE)]
    assert strict(call("send", {"id": "W-1", "day": "2026-03-03"})) == []


def test_an_attempt_counts_but_a_probe_does_not():
    assert check(probe("send", status="error"), refused("send")) == [fail(1, CLAUSE)]


def test_a_pattern_with_long_runs_of_letters():
    schema = {"properties": {"to": {"pattern": r"^[\p{L}\p{N}.]{1,64}@[\p{L}\p{N}.]{1,255}$"}}}
    mailing = Examiner("invalid-arguments", tools={"send": {"schema": schema}})
    assert mailing(call("send", {"to": "é@b.c"}), call("send", {"to": "é"})) == [fail(1, "tools.send.schema")]
