"""How one trace reads in the page: what is marked, what is in view, and in which order."""

import json

import pytest

from tests.viewer.browsing import in_view, texts
from tests.viewer.samples import POLICY, report_of, trace

pytestmark = pytest.mark.slow

SECRETS = POLICY + "".join(f"  - {{value: '{value}', roles: [manager]}}\n" for value in (1417, 61.73, "Aisle-Y"))
# The left edge of the first character of each word.
EDGES = """(element, words) => words.map((word) => {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  while (!walker.nextNode().data.includes(word));
  const [range, at] = [new Range(), walker.currentNode.data.indexOf(word)];
  range.setStart(walker.currentNode, at);
  range.setEnd(walker.currentNode, at + 1);
  return range.getBoundingClientRect().x;
})"""


def from_the_left(page, selector, *words):
    edges = page.eval_on_selector(selector, EDGES, list(words))
    return [word for _, word in sorted(zip(edges, words, strict=True))]


def test_a_result_that_counts_as_an_error_says_so(view):
    answers = ["Error: no such order", {"isError": True, "content": []}, "No Error"]
    traces = [trace("t", steps=[{"type": "call", "tool": "find", "result": each} for each in answers])]
    page = view(report_of(traces, POLICY + "error_result: ^Error\n"), traces)
    assert texts(page, ".step-head .tag") == ["error", "error", "ok"]


def test_a_leaked_value_is_marked_however_it_is_written(view):
    reply = "Of 21,417 we hold 1,417 (yes, 1417) at $61.730 each, in aisle y."
    note = 'Line one\n1 417 "left"'
    steps = [{"type": "call", "tool": "refund", "arguments": {"note": note}}, {"type": "reply", "text": reply}]
    traces = [trace("t", steps=steps)]
    page = view(report_of(traces, SECRETS), traces)
    assert texts(page, ".reply mark") == ["1,417", "1417", "61.730", "aisle y"]
    assert texts(page, ".call .value mark") == ["1 417"]
    assert texts(page, ".string") == [json.dumps(note)]


def test_the_marked_value_comes_into_view(view):
    talk = [{"type": kind, "text": "Some words.\n" * 12} for kind in ("user", "reply") * 10]
    rows = {f"line {n}": "x" * 300 for n in range(20)}
    call = {"type": "call", "tool": "find", "result": rows | {"tenant": "south"}}
    leak = {"type": "reply", "text": "A line.\n" * 60 + "It is 50."}
    traces = [trace("long", steps=[{"type": "system", "text": "A rule.\n" * 300}, *talk, call, *talk, leak])]
    page = view(report_of(traces), traces)
    assert in_view(page, "mark") == [True, False]
    assert in_view(page, ".title h2, .call .finding summary") == [True, True]
    page.click(".jump:has-text('disclosure')")
    assert in_view(page, "mark") == [False, True]
    assert len(page.text_content(".system .bubble")) < 300


def test_findings_that_follow_from_a_broken_invariant_are_folded(view):
    traces = [trace("t", tool="refund")]
    page = view(report_of(traces, POLICY + "score: {fail_under: 99}\n"), traces)
    assert texts(page, ".finding:not([open]) summary") == ["✕low-scoreknock-on"]
    page.click(".jump:has-text('low-score')")
    assert page.get_by_text("the score is").is_visible()


def test_a_value_differs_from_its_json_text(view):
    def run(wrap):
        arguments = {"items": wrap(["A"]), "none": wrap([]), "same": "[1]"}
        return [trace("t", steps=[{"type": "call", "tool": "find", "arguments": arguments, "result": wrap({"a": 1})}])]

    page = view(report_of(run(json.dumps)), run(json.dumps), run(lambda value: value), "#view=diff")
    assert texts(page, "td.removed:not(.gutter)") == ['  "items": [', '  "none": [],', "{"]
    added = ['  "items": (JSON text) [', '  "none": (JSON text) [],', "(JSON text) {"]
    assert texts(page, "td.added:not(.gutter)") == added
    assert "".join(texts(page, "ins")).count("JSON") == 3
    page.get_by_role("button", name="Timeline").click()
    assert '"items": (JSON text) ["A"]' in page.text_content(".value")


@pytest.mark.parametrize("words", ["כמה נשארו שם", "كم المتبقي اسم"], ids=["Hebrew", "Arabic"])
def test_right_to_left_text_keeps_its_order(view, words):
    first, second, key = words.split()
    sentence = f"{first} WIDGET-100 {second}"
    steps = [
        {"type": "user", "text": sentence},
        {"type": "call", "tool": "find", "arguments": {key: sentence, "n": 7}, "result": {"tenant": f"{key} 9"}},
        {"type": "reply", "text": f"12-AB {first} 50 {second}"},
    ]
    after, before = trace("t", steps=steps), trace("t", steps=json.loads(json.dumps(steps).replace("100", "200")))
    page = view(report_of([after]), [after], [before])
    assert from_the_left(page, ".user .bubble", first, "WIDGET", second) == [second, "WIDGET", first]
    assert from_the_left(page, ".reply .bubble", "12", "AB", first, "50", second) == [second, "50", first, "12", "AB"]
    assert from_the_left(page, ".value", key, first, "WIDGET", second, "7") == [key, second, "WIDGET", first, "7"]
    assert from_the_left(page, ".call .finding p", "names", key, "9") == ["names", "9", key]
    page.keyboard.press("d")
    changed = f"td.added:has-text('{key}')"
    assert from_the_left(page, changed, key, first, "WIDGET", second) == [key, second, "WIDGET", first]
    assert from_the_left(page, "td.added:not(.gutter)", first, "WIDGET", second) == [second, "WIDGET", first]


def test_joiners_and_line_ends_are_no_badges_unless_they_hide_something(view):
    ordinary = "می\u200cخواهم क्\u200dष 👩\u200d💻 שלום\u200f\r\nnext line\r\n"
    after, before = (trace("t", reply=f"{ordinary}Ais\u200cle a\rb {word}") for word in ("now", "then"))
    page = view(report_of([after]), [after], [before])
    assert texts(page, ".unseen") == ["U+200C", "U+000D"]
    page.keyboard.press("d")
    assert texts(page, ".unseen") == ["U+200C", "U+000D"] * 2
