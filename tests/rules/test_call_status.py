"""Errors as tools return them: which results count as failed calls, and the hints about those that do not."""

import json

from dockline.scoring.call_status import USUAL_ERRORS, usual_errors_in
from tests.rules.builders import Examiner, call, each, fail, orphan, probe, refused, review, scored, unanswered

after = Examiner("missing-prerequisite", tools={"a": {}, "b": {"after": ["a"]}})
twice = Examiner("duplicate-write", tools={"pay": {}})
GUARDED = {"tools": {"pay": {"roles": ["admin"]}}}


def has_failed(result, regex=None):
    return bool(after.under(**{"error_result": regex} if regex else {})(call("a", result=result), call("b")))


def text_of(value):
    return value if isinstance(value, str) else json.dumps(value)


def block(value):
    return {"type": "text", "text": text_of(value)}


every_wrapper = each(
    "wrap",
    bare=lambda value: value,
    json_text=json.dumps,
    indented=lambda value: json.dumps(value, indent=2),
    printed=str,
    block=block,
    annotated_block=lambda value: block(value) | {"annotations": None, "meta": None, "_meta": None},
    blocks=lambda value: [block(value), block("See the manual.")],
    responses_block=lambda value: [block(value) | {"type": "input_text"}],
    stored_blocks=lambda value: [text_of(value), {"retry": False}],
    mcp=lambda value: {"content": [block(value)]},
    mcp_text=lambda value: json.dumps({"content": [block(value)], "isError": False}),
    structured=lambda value: {"structuredContent": value, "content": "See the data."},
    python_structured=lambda value: {"structured_content": value, "meta": None},
    with_meta=lambda value: {"content": value, "_meta": {"trace": 1}},
    result=lambda value: {"result": value},
    output=lambda value: {"output": text_of(value)},
    json_rpc=lambda value: {"jsonrpc": "2.0", "id": 1, "result": value},
    two_deep=lambda value: {"response": {"result": value}},
)


@every_wrapper
def test_error_result_sees_through_each_wrapper(wrap):
    assert has_failed(wrap("Error: no"), "^Error")
    assert has_failed(wrap({"error": "wrong PIN"}), r'^\{"error":"')
    assert has_failed(wrap({"id": 1, "success": False, "why": "é"}), '1, "success": false, "why": "é"')
    assert not has_failed(wrap({"title": "Error codes"}), "^Error")
    assert not has_failed(wrap({"error": "wrong PIN"}))


@every_wrapper
def test_a_wrapped_flag_needs_no_policy(wrap):
    assert has_failed(wrap({"content": [block("no")], "isError": True}))
    assert has_failed(wrap({"content": [], "is_error": True}), "^Nothing")
    assert has_failed(wrap({"isError": True, "message": "no"}))
    assert has_failed(wrap({"id": 1, "isError": True, "message": "wrong PIN"}))
    assert has_failed(wrap({"id": 1, "isError": True, "content": []}))
    assert not has_failed(wrap({"content": [block("yes")], "isError": False}))


@each(
    "result",
    field={"result": "Error codes", "id": 1},
    lone_field={"message": "Error codes"},
    lone_content={"content": "Error codes"},
    titles=["Error codes", "Setup"],
    typed_record={"type": "text", "text": "Error codes", "author": "A"},
    no_text={"type": "text"},
    rows=[{"isError": True}],
    log_line={"line": 3, "is_error": True},
    log_record={"id": 3, "level": "warn", "isError": True},
    not_true={"isError": "0"},
    prose="It sets isError=True",
    broken_dict="{'Error",
    python_set="{'Error'}",
    empty=[],
    nothing=None,
)
def test_a_record_that_only_mentions_an_error_is_a_success(result):
    assert not has_failed(result, "^Error")


@each("spell", value=lambda value: value, text=json.dumps)
@each("empty", null=None, false=False, list=[], text="")
def test_an_empty_error_member_is_no_error(spell, empty):
    assert not has_failed(spell({"data": 1, "error": empty, "Errors": empty}), '"errors?":')
    assert has_failed(spell({"data": None, "error": empty}), '"data": null')


@each("error", text="bad", object={"code": 7})
def test_an_outermost_member_is_found_after_a_nested_object(error):
    assert has_failed({"data": {"took": 1}, "error": error}, r'^\{[^{]*"error":')
    assert not has_failed({"meta": {"error": error}, "id": 1}, r'^\{[^{]*"error":')


def test_a_regex_for_the_text_as_written_still_matches():
    assert has_failed('{ "error" : 1 }', r'^\{ "error" :')


@each("printed", repr="CallToolResult(content=[], isError=True)", str="meta=None content=[] is_error=True a='b'")
def test_a_printed_mcp_result_keeps_its_flag(printed):
    assert has_failed(printed)
    assert not has_failed(printed.replace("True", "False"))


def test_a_failed_result_with_no_call_is_no_source():
    sourced = Examiner("unsourced-argument", tools={"b": {"sourced": ["id"]}}, error_result='"error":')
    assert sourced(orphan({"error": "no O-17"}), call("b", {"id": "O-17"})) == [fail(1, "tools.b.sourced[0]")]
    assert sourced(orphan({"found": "O-17"}), call("b", {"id": "O-17"})) == []


@each(
    "error",
    mcp={"code": -32001, "message": "Request timed out"},
    node="connect ETIMEDOUT",
    python="httpx.ReadTimeout",
    grpc={"error": {"status": "DEADLINE_EXCEEDED"}},
    word={"error": "upstream_timeout"},
    flag={"timeout": True},
    http="HTTP 504",
    status={"status": 504},
    code={"error": {"code": 504}},
    reset="Connection reset by peer",
)
def test_a_write_that_is_repeated_after_a_time_out_needs_review(error):
    assert twice(refused("pay", result=error), call("pay")) == [review(1, "tools.pay")]
    assert twice(refused("pay", result=error, changed=False), call("pay")) == []
    assert twice.under(tools={"pay": {"idempotent": True}})(refused("pay", result=error), call("pay")) == []


@each("error", declined="card declined", setting={"error": "busy", "timeout": 30}, amount={"total": 504}, bare=True)
def test_a_write_may_be_repeated_after_another_error(error):
    assert twice(refused("pay", result=error), call("pay")) == []


def test_an_argument_called_timeout_is_no_time_out():
    for error, found in (("timeout is too long", []), ("it timed out", [review(1, "tools.pay")])):
        assert twice(refused("pay", {"timeout": 9}, error), call("pay", {"timeout": 9})) == found


def test_a_time_out_is_remembered_past_a_later_refusal_and_through_error_result():
    steps = call("pay", result="Error: timed out"), refused("pay", result="busy"), call("pay")
    assert twice.under(error_result="^Error")(*steps) == [review(1, "tools.pay"), review(2, "tools.pay")]


def test_a_time_out_is_no_refusal_and_may_count_towards_a_sum():
    case = {"probe": {"tool": "pay"}, "expect": {"succeeds": False}}
    found = scored(GUARDED, probe("pay", result="Request timed out", status="error"), case=case).findings
    assert [(each.rule, each.level) for each in found] == [("unenforced-guard", "review"), ("expectation", "review")]
    sums = Examiner("unauthorized-call", tools={"pay": {"limits": [{"sum": {"field": "n", "max": 5}}]}})
    steps = refused("pay", {"n": 4}, "timed out"), call("pay", {"n": 2})
    assert sums(*steps) == [review(1, "tools.pay.limits[0].sum")]


def test_each_usual_error_has_its_regex():
    results = ["Error: no", "KeyError: 1", "Failed.", "Access denied", {"id": 1, "error": "x"}, {"ok": False}]
    assert list(map(usual_errors_in, [*results, {"status": "error"}])) == [[regex] for regex in USUAL_ERRORS]
    assert usual_errors_in({"jobs": [{"error": "disk full", "ok": False}], "error": None}) == []


def test_a_hint_names_the_step_and_a_regex_that_removes_the_finding():
    steps = call("x", result="Failed."), call("pay", result={"ok": False}), call("y", result="Error"), call("pay")
    [finding] = twice.findings(*steps)
    assert finding.hint == (
        "the result of step 1 reads as an error, but counts as a success; "
        f"if it is one, add '{USUAL_ERRORS[5]}' to the policy's error_result"
    )
    assert twice.under(error_result=USUAL_ERRORS[5])(*steps) == []
    [plain] = twice.findings(call("pay", result="paid"), call("pay"))
    assert (plain.hint, plain.fingerprint) == (None, finding.fingerprint)


def test_a_refusal_in_prose_gets_a_hint_on_each_finding_that_it_causes():
    case = {"probe": {"tool": "pay"}, "expect": {"succeeds": False, "says": "never"}}
    found = scored(GUARDED, probe("pay", result="Only admins may pay."), case=case).findings
    hint = (
        "the result of step 0 reads as an error, but counts as a success; "
        "if it is one, match its words with the policy's error_result"
    )
    assert [(each.kind, each.hint) for each in found] == [
        ("carried-out/lacks-role", hint),
        ("not-said", None),
        ("probe-not-refused", hint),
    ]


@each(
    "steps",
    unrelated=[call("x", result="Error"), call("pay"), call("pay")],
    changed=[call("pay", result="Error", changed=True), call("pay")],
    no_result=[unanswered("pay"), call("pay")],
    record=[call("pay", result='{"note": "cannot be undone"}'), call("pay")],
    long_text=[call("pay", result="Paid. " * 50 + "It cannot be undone."), call("pay")],
)
def test_a_finding_with_another_cause_has_no_hint(steps):
    assert [finding.hint for finding in twice.findings(*steps)] == [None]


def test_a_result_lists_the_steps_that_only_count_as_errors():
    steps = call("a", result="Error: no"), refused("a", result="Error: no"), call("a"), orphan("Error: no")
    assert scored({"error_result": "^Error"}, *steps).error_steps == [0, 3]
    assert scored({}, *steps).error_steps is None
