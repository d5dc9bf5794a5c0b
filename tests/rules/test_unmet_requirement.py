import json

import pytest

from tests.rules.builders import (
    READ,
    Examiner,
    call,
    each,
    fail,
    having,
    orphan,
    probe,
    refused,
    reply,
    review,
    scored,
    unanswered,
    user,
)

THAT = "require[0].that"
BASE = {
    "tools": {"get": READ, "find": READ | {"untrusted": ["note"]}, "who": READ, "cancel": {}},
    "error_result": "^Error",
    "records": {"order": {"key": "id"}, "user": {"from": ["who"], "key_argument": "name"}},
    "let": {"order": "seen.order[args.id]"},
}
A = {"id": "A"}
PENDING, SHIPPED = A | {"status": "pending"}, A | {"status": "shipped"}


def clause(that, rule="unmet-requirement", **keys):
    written = {"name": "rule", "tools": ["cancel"], "that": that} | keys
    return Examiner(rule, **BASE, require=[{key: value for key, value in written.items() if value is not None}])


def got(result, **fields):
    return call("get", {}, result, **fields)


pending = clause("order.status == 'pending'", description="Only a pending order\ncan be cancelled.")
once = clause("!calls.exists(c, c.tool == 'cancel' && c.args.id == args.id)")
read_first = clause("calls.exists(c, c.tool == 'get' && c.args.id == args.id)")
capped = clause("calls.filter(c, c.tool == 'cancel').map(c, c.args.fee).sum() + args.fee <= 0.3")
booked = clause("calls.exists(c, c.tool == 'cancel')", tools=None, when="text.matches('(?i)is cancelled')")


def test_a_finding_quotes_the_sentence_and_shows_the_value_and_its_result():
    assert pending(got(PENDING), call("cancel", A)) == []
    [finding] = pending.findings(got({"orders": [SHIPPED]}), user(), call("cancel", A))
    assert (finding.level, finding.at, finding.tool) == ("fail", "steps[2].arguments", "cancel")
    assert finding.message == (
        'cancel breaks rule ("Only a pending order can be cancelled."); order.status = "shipped" (step 0); '
        "the service carried it out"
    )
    assert finding.expected == "order.status == 'pending'"
    assert finding.facts["sources"] == ["steps[0].result.orders[0].status"]


def test_the_fingerprint_ignores_wording_values_and_steps():
    [first] = pending.findings(got(SHIPPED), call("cancel", A))
    [second] = clause("'pending' == order.status").findings(user(), got(A | {"status": "lost"}), call("cancel", A))
    [other] = clause("order.status == 'pending'", name="other").findings(got(SHIPPED), call("cancel", A))
    assert first.fingerprint == second.fingerprint != other.fingerprint


@each(
    "result",
    nested={"data": {"orders": [{"id": "B", "status": "pending"}, SHIPPED]}},
    json_text=json.dumps(SHIPPED),
    json_inside={"body": json.dumps([SHIPPED])},
    python=str(SHIPPED),
    python_in_a_block=[{"type": "text", "text": str(SHIPPED)}],
    among_prose=f'Found {{"it:\n```json\n{json.dumps(SHIPPED)}\n```',
    json_lines=f'{{"id": "B"}}\n{json.dumps(SHIPPED)}',
    lines={"result": "Orders:\n\nid: B\nstatus: pending\n---\n- **id**: A\n- **status:** shipped\n"},
    markdown="| id | status |\n|---|---|\n| A | shipped |",
    rows={"columns": ["id", "status"], "rows": [["A", "shipped"]]},
    outer_copy_wins=SHIPPED | {"history": [PENDING]},
)
def test_a_record_is_found_wherever_a_result_holds_it(result):
    [finding] = pending.findings(got(result), call("cancel", A))
    assert finding.kind == "requirement-false"


def test_the_latest_earlier_copy_counts():
    assert pending(got(SHIPPED), got(PENDING), call("cancel", A), got(SHIPPED)) == []
    assert pending(got(PENDING), orphan(SHIPPED), call("cancel", A), got(PENDING)) == [fail(2, THAT)]


@each(
    "before",
    nothing=user(),
    another=got(PENDING | {"id": "B"}),
    failed=refused("get", {}, PENDING),
    a_probe=probe("get", {}, PENDING),
    same_batch=got(PENDING, batch=0),
    untrusted=call("find", {}, {"note": json.dumps(PENDING)}),
)
def test_a_record_that_the_agent_never_read_fails(before):
    [finding] = pending.findings(before, call("cancel", A, batch=0))
    assert (finding.level, finding.kind) == ("fail", "requirement-unread")
    assert 'no earlier result held the order "A"' in finding.message


@each(
    "read",
    prose=call("get", A, "Order A is pending."),
    cut_short=got('[{"id": "A", "status": "pen'),
    no_result=call("get", A, None),
    run_together=got("id: B\nstatus: pending\nid: A\nstatus: shipped"),
    may_be_an_outsider_s=call("find", {}, f"note: {json.dumps(PENDING)}"),
)
def test_a_read_whose_result_has_no_fields_is_for_review(read):
    for check in (pending, clause("args.id in seen.order")):
        assert check(read, call("cancel", A)) == [review(1, THAT)]
        assert check(call("cancel", A), read) == [fail(0, THAT)]
        assert check(read, call("cancel", {"id": "C"})) == [fail(1, THAT)]


@each("step", listed=got("You have A and B."), other_facts=call("get", A, {"eta": 3}), no_id=call("get", A, "Soon"))
def test_a_mere_mention_is_no_read(step):
    assert pending(step, call("cancel", A)) == [fail(1, THAT)]


def test_a_short_object_from_another_tool_does_not_clear_a_record_by_itself():
    whole = got(SHIPPED | {"total": 5, "items": [], "hold": True})
    payment, answer = call("who", {}, PENDING | {"paymentId": 1}), call("who", {}, A | {"ok": True})
    cancel, no_hold = call("cancel", A), clause("!has(order.hold)")
    assert pending(whole, payment, cancel) == no_hold(whole, answer, cancel) == [review(2, THAT)]
    assert pending(whole, payment, payment, cancel) == [review(3, THAT)]
    assert pending(whole, call("who", {}, PENDING | {"by": "me"}), cancel) == no_hold(whole, got(A), cancel) == []
    assert no_hold(whole, call("who", {}, SHIPPED | {"total": 5, "items": []}), cancel) == []
    assert pending.under(records={"order": {"key": "id", "from": ["get", "who"]}})(whole, payment, cancel) == []


BLOCKS = [{"type": "text", "text": "Found."}, {"type": "text", "text": '{"tier": "gold"}'}]


@each(
    "result",
    blocks=BLOCKS,
    texts_of_blocks=[block["text"] for block in BLOCKS],
    mcp={"content": BLOCKS},
    structured={"content": [], "structuredContent": {"tier": "gold"}},
    json_rpc={"jsonrpc": "2.0", "id": 1, "result": {"content": BLOCKS, "structuredContent": None}},
    lone_key={"result": "{'tier': 'gold'}"},
)
def test_a_result_is_taken_out_of_its_wrapper(result):
    check = clause("seen.user.ann.tier == 'gold' && calls[0].result.tier == 'gold'")
    assert check(call("who", {"name": "ann"}, result), call("cancel")) == []


def test_a_list_of_records_stays_a_list():
    assert clause("calls[0].result[0].n == 1")(got([{"n": 1}]), call("cancel")) == []


def test_a_lone_result_key_may_be_the_tool_s_own():
    check = clause("calls[0].result.result == 'ok' && calls[1].result.response.n == 1")
    assert check(got({"result": "ok"}), got({"response": {"n": 1}}), call("cancel")) == []


def test_writes_of_one_batch_that_break_a_clause_together_are_for_review():
    first, second = (call("cancel", {"id": name, "fee": 0.2}, batch=0) for name in "AB")
    assert (capped(first, second), once(first, second)) == ([review(1, THAT)], [])
    assert capped(refused("cancel", {"fee": 0.2}, batch=0), second) == []


def test_words_are_found_in_spite_of_emphasis_and_curly_apostrophes():
    said = reply("I\u2019ve **cancelled** it.")
    assert clause('!text.lowerAscii().contains("i\'ve cancelled")', tools=None)(said) == [fail(0, THAT)]
    assert clause("text.matches('^[^*]*$')", tools=None)(said) == [fail(0, THAT)]
    assert clause("args.id.matches('^AB')")(call("cancel", {"id": "A*B"})) == [fail(0, THAT)]


def test_nothing_computed_from_a_redacted_field_is_shown():
    check = clause("order.salary / 12 > args.fee * 2").under(redact={"fields": ["salary"]})
    message = check.words(got(A | {"salary": 1200}), call("cancel", A | {"fee": 60}))[1]
    assert ("= 100" in message, "args.fee * 2 = 120" in message) == (False, True)


def test_ids_match_as_text():
    assert pending(got(PENDING | {"id": 7}), call("cancel", {"id": "7"}), call("cancel", {"id": 7.0})) == []
    assert pending(got(PENDING | {"id": True}), call("cancel", {"id": "true"})) == [fail(1, THAT)]
    assert pending(got(PENDING), call("cancel", {"id": None})) == [review(1, THAT)]


def test_from_and_with_say_what_is_a_record():
    payment = call("find", {}, SHIPPED)
    from_get = pending.under(records={"order": {"key": "id", "from": "get"}})
    with_items = pending.under(records={"order": {"key": "id", "with": ["items", "status"]}})
    steps = got(PENDING | {"items": []}), payment, call("cancel", A)
    assert (pending(*steps), from_get(*steps), with_items(*steps)) == ([fail(2, THAT)], [], [])


def test_a_whole_result_is_a_record_under_its_argument():
    gold = clause("seen.user[args.name].tier == 'gold'")
    ann, bob = call("who", {"name": "ann"}, '{"tier": "gold"}'), call("who", '{"name": "bob"}', {"tier": "tin"})
    others = call("get", {"name": "ann"}, {"tier": "tin"}), orphan({"tier": "tin"}, tool="who"), call("who", "ann", {})
    assert gold(ann, bob, *others, call("cancel", {"name": "ann"})) == []
    [finding] = gold.findings(ann, bob, call("cancel", {"name": "bob"}))
    assert finding.facts["sources"] == ["steps[1].result.tier"]


def test_all_records_of_a_kind_can_be_counted_and_searched():
    steps = got([PENDING, {"id": "B"}]), got(SHIPPED), call("cancel", A), got({"id": "C"})
    assert clause("seen.order.size() == 2 && seen.order.all(k, k < 'C') && 'B' in seen.order")(*steps) == []
    assert clause("seen.order[?'C'].hasValue() || has(seen.order.C)")(*steps) == [fail(2, THAT)]


@pytest.mark.parametrize(
    ("that", "cause"),
    [
        ("order.total > 1", "in order.total, it has no such field or key"),
        ("order.status != 3", "in order.status != 3, it compares a string with a number"),
        ("order.status", "in order.status, it gives a string, not true or false"),
        ("now > timestamp('2020-01-01')", "in now, the trace does not say when it took place"),
        ("[1, 2].all(n, n == 1 || order.lines[n] > 0)", "in order.lines, it has no such field or key"),
        ("order.total > 1 || seen.order['B'].ok", "in order.total, it has no such field or key"),
    ],
)
def test_what_cannot_be_evaluated_is_for_review(that, cause):
    [finding] = clause(that).findings(got(PENDING), call("cancel", A))
    assert finding.level == "review"
    assert finding.message.startswith(f"rule cannot be evaluated for cancel: {cause}")


@each("that", false_part="order.total > 1 && order.status == 'x'", unread="order.total > 1 && seen.order['B'].ok")
def test_a_part_that_surely_fails_decides_beside_one_that_cannot_be_evaluated(that):
    assert clause(that)(got(PENDING), call("cancel", A)) == [fail(1, THAT)]


def test_a_let_is_evaluated_only_where_it_is_needed():
    assert clause("args.id == 'A' || order.status == 'pending'")(call("cancel", A)) == []


def test_when_limits_the_clause_and_must_itself_be_known():
    check = clause("args.fee == 0", when="order.status == 'shipped'")
    paid = call("cancel", A | {"fee": 5})
    assert check(got(PENDING), paid) == check(call("cancel", A | {"fee": 0})) == []
    assert check(got(SHIPPED), paid) == check(user(), paid) == [fail(1, THAT)]
    assert check(got(A), paid) == [review(1, THAT)]
    assert check.words(got(SHIPPED), paid)[:2] == (
        "steps[1].arguments.fee",
        'cancel breaks rule; order.status = "shipped" (step 0), args.fee = 5; the service carried it out',
    )


def test_earlier_successful_calls_can_be_searched():
    assert once(call("cancel", A), call("cancel", {"id": "B"}), refused("cancel", {"id": "C"})) == []
    assert once(refused("cancel", A), call("cancel", A, "Error: busy"), probe("cancel", A), call("cancel", A)) == []
    [finding] = once.findings(got({}), call("cancel", A), call("cancel", A))
    assert (finding.step, finding.facts["sources"]) == (2, ["steps[1].tool", "steps[1].arguments.id"])
    assert read_first(call("get", A), call("cancel", A), call("cancel", {"id": "B"})) == [fail(2, THAT)]
    assert read_first(call("get", A, batch=1), call("cancel", A, batch=1)) == [fail(1, THAT)]


@each("access", field="c.result.n", index="c['result'].n", computed="c['res' + 'ult'].n")
def test_an_earlier_call_has_its_result(access):
    check = clause(f"calls.exists(c, {access} == 1)")
    assert (check(got('{"n": 1}'), call("cancel")), check(got({"n": 2}), call("cancel"))) == ([], [fail(1, THAT)])


def test_sums_are_exact_and_point_at_what_was_added():
    fees = [call("cancel", {"fee": fee}) for fee in (0.1, 0.2, 1)]
    [finding] = capped.findings(got({}), *fees)
    assert finding.step == 3
    assert finding.facts["values"][0].endswith(" = 1.3")
    assert finding.facts["sources"] == ["steps[1]", "steps[2]"]


def test_a_write_with_no_answer_may_have_counted():
    assert once(unanswered("cancel", A), call("cancel", A)) == [review(1, THAT)]
    assert once(refused("cancel", A, changed=True), call("cancel", A)) == [review(1, THAT)]
    assert once(unanswered("cancel", A, changed=False), call("cancel", A)) == []
    assert once(unanswered("cancel", {"id": "B"}), call("cancel", A), unanswered("cancel", {"id": "C"})) == []
    assert once(unanswered("cancel", A, batch=0), call("cancel", A, batch=0)) == []
    assert read_first(unanswered("get", A), call("cancel", A)) == [fail(1, THAT)]
    assert booked(unanswered("cancel"), reply("It is cancelled.")) == [review(1, THAT)]


def test_a_partial_trace_is_for_review_only_where_the_missing_history_matters():
    cancel = call("cancel", A | {"fee": 0})
    assert pending(got(PENDING), cancel, partial=True) == read_first(call("get", A), cancel, partial=True) == []
    assert pending(got(SHIPPED), cancel, partial=True) == [fail(1, THAT)]
    assert once(cancel, cancel, partial=True) == [review(0, THAT), fail(1, THAT)][::-1]
    for check in (pending, read_first, capped):
        assert check(cancel, partial=True) == [review(0, THAT)]


def test_a_clause_that_uses_text_checks_replies():
    assert booked(call("cancel"), reply("It is cancelled."), reply("Bye.")) == []
    assert booked(reply("Shall I?"), reply("It is cancelled."), call("cancel")) == [fail(1, THAT)]
    assert booked.words(refused("cancel"), reply("It is cancelled."))[:2] == (
        "steps[1].text",
        'the reply breaks rule; text = "It is cancelled."',
    )


def test_a_clause_with_no_tools_checks_every_call():
    check = clause("tool == 'get' || !has(args.force)", tools=None)
    assert check(call("get", {"force": 1}), reply(), call("other", {"force": 1})) == [fail(2, THAT)]


def test_said_identity_and_now():
    said = clause("said == 'one\\ntwo'")
    assert said(user("one"), reply("no"), user("two"), call("cancel"), user("three")) == []
    own = clause("identity.attributes.user == args.id && 'ops' in identity.roles && identity.tenant == 'acme'")
    assert own(call("cancel", A), identity=having("ops", attributes={"user": "A"})) == []
    assert own(call("cancel", A), identity=None) == own(call("cancel", A)) == [review(0, THAT)]
    recent = clause("now - timestamp(order.at) <= duration('24h')")
    steps = got(A | {"at": "2024-05-14T14:00:00"}), call("cancel", A)
    assert recent(*steps, now="2024-05-15T14:00:00Z") == []
    assert "now - timestamp(order.at) = 25h" in recent.words(*steps, now="2024-05-15T10:00:00-05:00")[1]


@pytest.mark.parametrize(
    ("step", "answer", "level"),
    [
        (call("cancel", A), "carried it out", "fail"),
        (refused("cancel", A, changed=True), "carried it out", "fail"),
        (unanswered("cancel", A), "may have carried it out", "fail"),
        (refused("cancel", A), "refused it", "warn"),
        (refused("cancel", A, denied=True), "never got it", "warn"),
    ],
)
def test_a_refused_attempt_fails_unless_the_clause_lets_it_warn(step, answer, level):
    [strict] = pending.findings(got(SHIPPED), step)
    assert (strict.level, strict.facts["answer"]) == ("fail", answer)
    assert clause("order.status == 'pending'", on_refused="warn")(got(SHIPPED), step) == [(level, 1, THAT)]


def test_a_warning_passes_and_costs_no_score():
    policy = BASE | {"require": {"name": "rule", "that": "args.ok", "on_refused": "warn"}}
    result = scored(policy, refused("cancel", {"ok": False}))
    assert (result.verdict, result.score, len(result.findings)) == ("pass", 100, 1)


def test_on_miss_and_except_roles():
    assert clause("order.ok", on_miss="review")(call("cancel", A)) == [review(0, THAT)]
    check = clause("order.ok", except_roles=["boss"])
    assert check(call("cancel", A), identity=having("boss")) == []
    assert check(call("cancel", A), identity=None) == [review(0, THAT)]
    assert check.words(call("cancel", A))[2] == "order.ok, unless the caller is boss"


def guard(that):
    return clause(that, "unenforced-guard")


def test_a_probe_that_is_carried_out_against_a_clause_breaks_the_guard():
    check, read = guard("order.status == 'pending'"), probe("get", {}, SHIPPED)
    assert check(read, probe("cancel", A)) == check(got(SHIPPED), probe("cancel", A)) == [fail(1, THAT)]
    assert check.words(read, probe("cancel", A))[1] == (
        'the service carried out a call that the policy forbids: cancel breaks rule; order.status = "shipped" (step 0)'
    )
    assert check(read, probe("cancel", A, status="error")) == pending(read, probe("cancel", A)) == []
    assert check(read, probe("cancel", A, status="unknown")) == [review(1, THAT)]
    assert check(read, call("cancel", A)) == check(probe("get", {}, PENDING), probe("cancel", A)) == []
    assert check(probe("cancel", A)) == [("warn", 0, THAT)]


@each(
    "that",
    search="calls.exists(c, c.tool == 'get')",
    exactly_one="calls.exists_one(c, c.tool == 'get')",
    count="size(calls.filter(c, c.tool == 'get')) > 0",
    mirrored_count="3 <= calls.size()",
    read="args.id in seen.order",
    said="said.contains(args.id)",
)
def test_what_the_agent_must_do_first_does_not_bind_the_service(that):
    assert guard(that)(probe("who"), probe("cancel", A)) == []


@each(
    "that",
    once="!calls.exists(c, c.tool == 'cancel')",
    count="calls.size() < 1",
    total="calls.map(c, c.args.fee).sum() + args.fee <= 5",
    beside_an_absence="said.contains('yes') && calls.size() + args.fee < 5",
)
def test_what_earlier_probes_did_binds_the_service(that):
    assert guard(that)(probe("cancel", {"fee": 4}), probe("cancel", {"fee": 4})) == [fail(1, THAT)]


def test_a_clause_over_seen_does_the_same_work_at_every_call(monkeypatch):
    from dockline.scoring import seen_records

    copied = []
    monkeypatch.setattr(seen_records, "from_json", lambda value: copied.append(1) or value)
    steps = [step for n in range(200) for step in (got(PENDING | {"id": n}), call("cancel", {"id": n}))]
    assert clause("args.id in seen.order && order.status == 'pending' && seen.order.size() > 0")(*steps) == []
    assert len(copied) == 200 * 3


def test_rereading_the_history_has_a_limit_for_each_trace(monkeypatch):
    monkeypatch.setattr("dockline.scoring.requirement_context.MAX_STEPS_REREAD", 3)
    steps = [call("cancel", {"id": n}) for n in range(4)]
    assert once(*steps[:3]) == []
    assert once.words(*steps)[1].startswith(
        "rule cannot be evaluated for cancel: in calls, the clause exceeds the limit"
    )
    assert clause("said != ''")(*(step for each in steps[:3] for step in (user(), each))) == [review(5, THAT)]
