"""The CEL that `require` takes: what it computes, what it refuses when it loads, and its limits."""

import json

import pytest

from dockline.formats.errors import InputError
from dockline.formats.loaders.policies import load_policy
from tests.rules.builders import Examiner, call


def outcome(that, let=None, **args):
    check = Examiner("unmet-requirement", let=let or {}, require={"name": "rule", "that": that})
    return next((each.facts.get("cause", False) for each in check.findings(call("any", args))), True)


@pytest.mark.parametrize(
    "that",
    [
        "args.n * 2.5 == 5 && args.n == 2.0 && 100.0 * args.n > 199 && args.n in [2.0]",
        "args.n / 4 == 0.5 && 0.1 + 0.2 == 0.3 && 7 % args.n == 1 && -args.n - -1 == -1",
        "(args.n - 1) * 3 - 1 - 1 == 1 && 12 / args.n / 3 == 2 && 1 - (args.n - 1) == 0",
        " + ".join(["args.n"] * 25) + " == 50",
        "args.list.sum() == 3.5 && sum([]) == 0 && args.list.max() == 2.5 && min(args.list) == 1",
        "args.list + [1] == [1, 2.5, 1] && (args.list + [1.0]).distinct().size() == 2",
        "args.none == null && args.n != null && has(args.none) && !has(args.gone) && args.?gone.orValue(1) == 1",
        "args.text.lowerAscii().replace('é', 'e').split(' ').join('-') == 'cafe-1' && args.text.matches(r'\\b1$')",
        "timestamp(args.day) + duration('36h') == timestamp('2024-05-02T14:00:00+02:00')",
        "[timestamp(args.day), timestamp(0)].max().getFullYear() == 2024 && args.day < '2024-06-01'",
        "{'a': [timestamp(args.day)]}.a.all(t, t > timestamp(0)) && type(args.text) == string",
        "lists.range(args.n).map(i, args.list[i]) == args.list && math.abs(-args.n) == 2",
        "double('$1,200.50') == 1200.5 && double(' -3 ') + double(args.n) == -1",
        "args.day + 'T09:00-08:00' > '2024-05-01 12:00Z' && '09:30' < '17:00' && 'E10' < 'E11' && '007' != '7'",
        "timestamp(1714521600000) == timestamp(args.day) && timestamp(1714521600) == timestamp(args.day)",
        "args.odd.size() > 3 && args.odd.endsWith('b') && args.huge != '1'",
    ],
)
def test_what_holds(that):
    args = {"n": 2, "list": [1, 2.5], "none": None, "text": "Café 1", "day": "2024-05-01"}
    assert outcome(that, **args, odd="a\0\ud800b", huge=10**30) is True
    assert outcome(f"!({that})", **args, odd="a\0\ud800b", huge=10**30) is False


@pytest.mark.parametrize(
    ("that", "cause"),
    [
        ("args.text != 3", "compares a string with a number"),
        ("!(args.text in [3, 4])", "compares a string with a number"),
        ("args.flag != 1", "compares a boolean with a number"),
        ("args.text <= 500", "compares a string with a number"),
        ("args.text <= '100'", "two numbers that are written as text"),
        ("[args.text, '100'].max() == '100'", "two numbers that are written as text"),
        ("args.text + '00 USD' <= '50 USD'", "written as text"),
        ("'01/05/2025' < args.text + '/01/2024'", "or timestamp()"),
        ("args.text != '3.00'", "compares two numbers that are written as text"),
        ("double(args.text + args.text) > 0", "adds two numbers that are written as text"),
        ("double(args.text.replace('3', 'NaN')) > 1", "not a number"),
        ("double('€1.200') > args.zero", "not a number"),
        ("double(args.flag) > 0", "cannot take a boolean"),
        ("timestamp(20250101 + args.zero) < timestamp(0)", "may be a date or seconds"),
        ("args.text * 2 > 1", '"*" cannot take a string and a number'),
        ("1 / args.zero > 0", "divides by zero"),
        ("args.huge < 5", "compares a string with a number"),
        ("timestamp(args.text) < timestamp(0)", "not an ISO 8601"),
        ("args.list.min() > 0", "the list is empty"),
        ("args.list[0] > 0", "no such position"),
    ],
)
def test_a_wrong_type_is_never_taken_for_true_or_false(that, cause):
    assert cause in outcome(that, text="3", flag=True, zero=0, huge=10**30, list=[])


@pytest.mark.parametrize(
    "that",
    [
        "args.list.all(a, args.list.all(b, args.list.all(c, true)))",
        "lists.range(args.list.size() * 100000000).size() > 0",
        "args.text.replace('x', args.text).replace('x', args.text).size() > 0",
        "[args.list]" + ".map(x, [x, x, x, x, x, x, x, x])" * 8 + ".size() > 0",
        "l9.size() > 0",
    ],
)
def test_cost_is_bounded(that):
    lets = {"l0": "args.text"} | {f"l{n + 1}": " + ".join([f"l{n}"] * 8) for n in range(9)}
    assert "the limit of" in outcome(that, lets, list=list(range(200)), text="x" * 20_000)


POLICY = """version: 1
name: shop
tools:
  get: {effect: read}
  cancel: {schema: {type: object, properties: {order_id: {type: string}}}}
records:
  order: {key: order_id}
let:
  order: seen.order[args.order_id]
require:
  - name: pending
    tools: [cancel]
    that: order.status == 'pending'
"""
THAT = "order.status == 'pending'"


@pytest.mark.parametrize(
    ("old", "new", "line", "words"),
    [
        (THAT, "ordr.status == 'pending'", 13, "undeclared reference to 'ordr.status'"),
        (THAT, "order.status = 'pending'", 13, "Syntax error"),
        (THAT, "order.status.frobnicate()", 13, "undeclared reference to 'frobnicate'"),
        (THAT, "order.status == pending", 13, "text needs quotes, and the variables are args,"),
        (THAT, ">-\n      order.ok &&\n        order.a and order.b", 13, 'at "and order.b"; write &&'),
        (THAT, "not order.paid", 13, "write !"),
        (THAT, "len(order.items) > 0", 13, "write size"),
        (THAT, "order.day < 2025-01-01", 13, "a date without quotes"),
        (THAT, "'pending' == order.status", 13, "put quotes around the whole"),
        (THAT, "!order.paid && order.ok", 13, "put quotes around the whole"),
        (THAT, f"{THAT}\n    when: false", 14, "checks nothing"),
        (THAT, "size(order.items)", 13, "must be true or false"),
        (THAT, "seen.ordr['A'].ok", 13, 'unknown kind of record "ordr"; did you mean "order"?'),
        (THAT, "args.orderid == 'A'", 13, 'unknown argument "orderid"; did you mean "order_id"?'),
        (THAT, "calls.all(c, c.tool != 'cancle')", 13, 'unknown tool "cancle"; did you mean "cancel"?'),
        (THAT, "calls.filter(c, true).all(d, !has(d.arguments))", 13, 'unknown field of a call "arguments"'),
        (THAT, "identity.role == 'a'", 13, 'did you mean "roles"?'),
        (THAT, "said.matches('(')", 13, "not valid RE2"),
        (THAT, "said.matches('\\byes')", 13, "backspace"),
        (THAT, "now - timestamp(order.at) < duration('3d')", 13, "write it in h, m and s"),
        (THAT, "1 < 2", 13, "checks nothing"),
        (THAT, "true", 13, "checks nothing"),
        (THAT, "text == ''", 11, "checks replies"),
        (THAT, "args.order_id" + " * 2 / 3" * 12 + " > 1", 13, "nested too deeply"),
        ("seen.order[args.order_id]", "seen.order[arg.order_id]", 9, "undeclared reference to 'arg.order_id'"),
        ("seen.order[args.order_id]", "order.parent", 9, "depends on itself: order -> order"),
        ("  order: seen", "  now: seen", 9, "already means something"),
        ("tools: [cancel]", "tools: [cancle]", 12, 'did you mean "cancel"?'),
        ("{key: order_id}", "{key_argument: order_id}", 7, 'needs "from"'),
        ("{key: order_id}", "{from: [get]}", 7, 'needs either "key" or "key_argument"'),
        ("require:\n", "require:\n  - {name: pending, that: order.ok}\n", 12, 'another clause is named "pending"'),
    ],
)
def test_a_mistake_is_refused_at_its_line(tmp_path, old, new, line, words):
    (path := tmp_path / "policy.yaml").write_text(POLICY.replace(old, new))
    with pytest.raises(InputError) as raised:
        load_policy(path)
    [problem] = raised.value.problems
    assert (problem.line, words in problem.message) == (line, True), problem.message


def test_yaml_does_not_swallow_a_negation(tmp_path):
    (path := tmp_path / "policy.yaml").write_text(POLICY.replace(THAT, "! order.shipped"))
    assert load_policy(path)[0].require[0].that == "! order.shipped"


def test_a_map_is_gone_through_and_shown_in_the_order_of_its_keys():
    letters = dict.fromkeys("qwertyuiop", 1)
    assert outcome("args.m.map(k, k).join() == 'eiopqrtuwy' && args.m.filter(k, true)[0] == 'e'", m=letters) is True
    check = Examiner("unmet-requirement", require={"name": "rule", "that": "args.m.all(k, k == 'e') || args.m == {}"})
    [finding] = check.findings(call("any", {"m": letters}))
    assert finding.facts["values"] == ['k = "i"', f"args.m = {json.dumps(letters, sort_keys=True)}"]
