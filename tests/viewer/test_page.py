"""The page in headless Chromium."""

import json
from pathlib import Path

import pytest

from dockline.formats.report import Result
from dockline.reports import html
from dockline.results.assemble import with_results
from tests.viewer.browsing import go_to, listed, opened, pasted, texts
from tests.viewer.samples import access, every_section, mixed, report_of, trace

pytestmark = pytest.mark.slow


def test_filters_narrow_the_list_and_survive_a_reload(view):
    page = view(report_of(mixed()), mixed())
    assert listed(page) == ["fail: foreign", "fail: refund", "error: crashed", "review: stranger", "pass: plain"]
    page.get_by_label("Filter by category").select_option("money")
    assert len(listed(page)) == 3
    page.get_by_label("Filter by rule").select_option("unauthorized-call")
    assert listed(page) == ["fail: refund", "review: stranger"]
    page.get_by_role("button", name="1 review").click()
    page.reload()
    assert (listed(page), opened(page)) == (["review: stranger"], "stranger")
    page.click("text=Clear filters")
    page.keyboard.type("SHELF")
    assert listed(page) == ["pass: plain"]
    page.keyboard.type(" south")
    assert page.text_content(".detail") == "No case matches these filters."


def test_counts_follow_the_other_filters(view):
    page = view(report_of(mixed()), mixed())
    page.get_by_label("Filter by category").select_option("money")
    assert texts(page, "[name=rule] option")[1:] == ["cross-tenant (0)", "unauthorized-call (2)"]
    page.get_by_label("Filter by rule").select_option("unauthorized-call")
    assert texts(page, ".verdicts button") == ["✕1 fail", "!0 error", "?1 review", "✓0 pass"]
    assert texts(page, "[name=category] option")[1:] == ["money (2)", "orders (0)"]


def test_a_link_from_a_server_is_whole(view, page):
    view(report_of(mixed()))
    page.route("**/report.html", lambda route: route.fulfill(path="out/report.html"))
    page.goto("http://127.0.0.1/runs/7/report.html")
    page.click("text=Copy link")
    assert pasted(page) == "http://127.0.0.1/runs/7/report.html#case=foreign"


def test_the_theme_is_remembered_where_storage_is_allowed(view):
    page = view(report_of(mixed()))
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    assert page.evaluate("getComputedStyle(document.body).colorScheme") == "dark"
    page.add_init_script("Object.defineProperty(window, 'localStorage', { get() { throw new Error('denied'); } })")
    page.reload()
    page.get_by_label("Switch between light and dark").click()
    assert page.evaluate("getComputedStyle(document.body).colorScheme") == "dark"


def test_the_keyboard_is_enough(view):
    page = view(report_of(mixed()), mixed())
    for key, expected in [
        ("j", "refund"),
        ("End", "plain"),
        ("ArrowUp", "stranger"),
        ("k", "crashed"),
        ("Home", "foreign"),
    ]:
        page.keyboard.press(key)
        assert opened(page) == expected
    active = page.get_by_role("listbox").get_attribute("aria-activedescendant")
    assert page.get_by_role("option", name="fail: foreign", selected=True).get_attribute("id") == active
    for key in ("Enter", "Tab", "Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    assert 'names tenant "south"' in page.text_content(":focus")
    page.keyboard.press("/")
    page.keyboard.type("jkc")
    assert page.input_value("input") == "jkc"
    page.fill("input", "")
    page.keyboard.press("Enter")
    page.keyboard.press("c")
    assert pasted(page) == "dockline check traces.jsonl --id t1 --out dockline-out/rerun"


def test_a_link_is_copied_without_the_clipboard_api_and_opens_its_case(view, page):
    page.add_init_script("delete Navigator.prototype.clipboard")
    traces = [*mixed(), trace("a b&case=#%\ud800")]
    view(report_of(traces), traces).locator(".row").last.click()
    page.click("text=Copy link")
    link = pasted(page)
    assert link.startswith("report.html#case=a")
    page.goto("about:blank")
    page.goto(f"{Path('out').absolute().as_uri()}/{link}")
    assert opened(page) == "a b&case=#%U+D800"


def test_the_mark_is_on_the_offending_value_alone(view):
    rows = [{"tenant": "north", "note": "south"}] * 400
    results = {
        "native": {"note": "south", "a.b": [{"tenant": "north"}, {"tenant": "south"}]},
        "text": json.dumps({"note": "south", "inner": json.dumps({"tenant": "south"})}),
        "repeated": '{"tenant": "south", "tenant": "north"}',
        "far": [*rows, {"tenant": "south"}, *rows],
    }
    traces = [trace(name, result=result) for name, result in results.items()]
    traces += [trace("long", result={"tenant": 12345678901234567891}), trace("prose", reply="Not 150 or A-50, but 50.")]
    page = view(report_of(traces), traces)
    expected = dict.fromkeys(results, "south") | {"long": "12345678901234567891", "prose": "50"}
    for name, value in expected.items():
        page.click(f".row:has-text('fail: {name}')")
        assert (opened(page), texts(page, "mark")) == (name, [value])
        assert name == "prose" or '"tenant"' in page.text_content(".line:has(mark)")
        assert page.locator(".line").count() < 50
    page.click(".row:has-text('fail: far')")
    page.locator("button:has-text('more lines')").first.click()
    assert page.locator(".line").count() > 400


def test_batches_probes_and_approvals_are_named(view):
    steps = [
        {"type": "approval", "tool": "refund", "granted": False},
        {"type": "call", "tool": "find", "batch": 0, "result": 0},
        {"type": "call", "tool": "find", "batch": 0, "arguments": "{broken"},
        {"type": "call", "tool": "find", "by": "probe", "result": False, "changed": True},
    ]
    traces = [trace("all", steps=steps)]
    page = view(report_of(traces), traces)
    tags = ["denied", "batch 0", "ok", "batch 0", "no result came back", "ok", "changed state"]
    assert texts(page, ".step-head .tag") == tags
    assert texts(page, ".value") == ["{}", "{}", "0", "{broken", "{}", "false"]
    assert "Probe" in texts(page, ".kind")


def test_a_denied_call_is_shown_with_the_question(view):
    steps = [
        {"type": "call", "tool": "refund", "status": "error", "denied": True},
        {"type": "approval", "tool": "refund", "granted": False, "question": "Refund <b>O-1</b>?"},
    ]
    traces = [trace("held", steps=steps)]
    page = view(report_of(traces), traces)
    assert texts(page, ".step-head .tag") == ["denied", "error", "denied"]
    assert texts(page, ".bubble") == ["Refund <b>O-1</b>?"]


def test_the_diff_pairs_steps_and_marks_the_changed_words(view):
    before = trace("plain", result={"a": 1, "b": 2}, reply="There are 12 left.")
    after = trace("plain", result={"b": 2, "a": 1}, reply="There are 13 left.")
    after.steps.insert(1, trace("other", tool="refund").steps[1])
    page = view(report_of([after]), [after], [before])
    page.keyboard.press("d")
    assert texts(page, ".diff th") == ["Baseline", "This run"]
    assert texts(page, "del") == ["12"]
    assert texts(page, "ins") == ["call refund", "{}", "→ result", '"fine"', "13"]
    page.get_by_role("button", name="Timeline").click()
    assert page.locator(".diff").count() == 0


def test_variants_repeats_mutants_and_changes(view):
    page = view(report_of(mixed(), **every_section("plain")), mixed(), mixed(), "#tab=variants")
    assert texts(page, "tr:has-text('All cases') td") == ["4/5", "5/5"]
    assert texts(page, "tr:has-text('Latency p95') td") == ["800 ms", "1,800 msover"]
    small, large = (point.bounding_box() for point in page.locator(".point circle:not(.tail)").all())
    assert small["x"] < large["x"]
    assert small["y"] > large["y"]
    assert texts(page, "[aria-label=Repeats] td") == ["90.0%", "80.0%", "75.0%", "30.0% to 95.0%", "plain"]
    go_to(page, "Mutants")
    assert texts(page, ".matrix thead th") == ["Mutant", "Result", "cross-tenant", "disclosure", "Caught by"]
    assert texts(page, ".matrix td") == ["✕survived", "", "○", "", "✓killed", "●", "", "plain"]
    go_to(page, "Changes")
    assert texts(page, "tr:has-text('clarify') td") == ["9 → 4▼ down"]
    page.click("[aria-label='Changed cases'] a")
    page.wait_for_selector("text=The steps are the same.")


def test_an_audit_opens_on_its_matrix_and_a_broken_cell_leads_to_its_calls(view):
    page = view(report_of(mixed(), audit=access("clerk"), inputs={"command": "audit"}), mixed())
    assert texts(page, ".access th") == ["Tool", "clerk", "owner", "refund", "find"]
    assert texts(page, ".access .tag") == ["broken", "refused", "allowed", "untested"]
    assert texts(page, ".access .quiet") == ["clerk", "it lacks the role", "its own call works", "it has no record"]
    assert texts(page, "[aria-label='Not tested'] tbody tr") == ["All toolsthere is one tenant", "findclerk"]
    assert "role checks1,200" in page.text_content("dl")
    page.click(".access a")
    page.wait_for_selector(".row")
    assert listed(page) == ["fail: refund", "review: stranger"]


def test_coverage_lists_idle_clauses_first(view):
    page = view(report_of(mixed(), **every_section("plain")), mixed())
    page.click("text=1 unchecked")
    page.wait_for_selector("text=1 of 2 clauses judged something.")
    assert texts(page, "[aria-label=Coverage] td:last-child") == ["idle nearest: plain", "1,200 values"]
    assert texts(page, ".banner") == ["plain plain:3"]


HOSTILE = "</script><!--<script>alert(1)</script><img src=x onerror=alert(2)>\"'&amp; @data@ ${x}"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (HOSTILE + "\x1b\x00\u202e\u2028\u200b\ud800", HOSTILE + "U+001BU+0000U+202EU+2028U+200BU+D800"),
        ("__proto__", None),
    ],
    ids=["markup", "prototype"],
)
def test_hostile_text_stays_text_on_every_page(view, text, shown):
    shown = shown or text
    value = {text: [text], "tenant": text, "constructor": {"toJSON": 1}}
    hostile = trace(text, tool=text, result=value, reply=text, error=text)
    hostile.category = hostile.steps[0].text = text
    report = report_of([hostile], **every_section(text.replace("\ud800", "")))
    report.results[0].reproduce = report.policy.name = text
    page = view(report, [hostile], [trace(text, reply=text + " before")])
    assert texts(page, ".detail h2, .bubble, .tool, .command code") == [
        shown,
        f"{shown} --out dockline-out/rerun",
        *[shown] * 3,
    ]
    page.get_by_label("Filter by category").select_option(index=1)
    page.keyboard.press("d")
    assert opened(page) == shown
    for tab in texts(page, "nav a"):
        go_to(page, tab)
        content = page.text_content("main")
        assert shown.removesuffix("U+D800") in content
        assert not set(content) & set("\x1b\x00\u202e\u2028\u200b\ufffd")
        assert page.locator("img, main script").count() == 0


def test_the_security_policy_stops_what_a_bug_would_let_in(view):
    page = view(report_of(mixed()))
    assert (
        page.evaluate("() => { try { document.body.innerHTML = '<b>'; } catch (e) { return e.name; } }") == "TypeError"
    )
    page.trouble.clear()
    file = Path("out/report.html")
    file.write_text(file.read_text("utf-8").replace("</body>", "<script>document.title = 'ran'</script>"), "utf-8")
    page.reload()
    assert page.title() == "FAIL · shop · Dockline"
    page.trouble.clear()


def test_sign_offs_excuses_and_loosenings_are_shown(view):
    report = report_of(mixed()[:1])
    sign_off = {"decision": "accept", "by": "owner", "why": "A slower model.", "date": "2027-01-05"}
    hidden = {"id": "plain", "verdict": "fail", "findings": ["budget: too slow"], "digest": "sha256:0"}
    loosening = {"before": 0, "after": 9000, "hides": [hidden]}
    passed = {"verdict": "pass", "score": 100}
    extra = [passed | {"id": "budget", "review": {"sign_off": sign_off}, "loosening": loosening}]
    extra += [passed | {"id": "known", "excused": True}]
    page = view(with_results(report, [*report.results, *map(Result.model_validate, extra)]), at="#case=budget")
    assert texts(page, ".banner") == ["Signed off by owner on 2027-01-05: A slower model."]
    assert texts(page, ".value") == ["0", "9000"]
    assert texts(page, ".sheet td") == ["fail", "budget: too slow"]
    page.click("text=1 excused")
    page.wait_for_selector(".banner:has-text('Excused')")
    assert listed(page) == ["pass: known"]


PAINT = """() => [...document.querySelectorAll(".bubble, .quiet, mark, .badge, .tag, .key, .cause, a")].map((e) => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const paint = (colour) => (pen.fillStyle = colour, pen.fillRect(0, 0, 1, 1), [...pen.getImageData(0, 0, 1, 1).data]);
  const behind = (at) => at && (behind(at.parentElement), paint(getComputedStyle(at).backgroundColor));
  return [behind(e), paint(getComputedStyle(e).color)];
})"""


def luminance(colour):
    return sum(weight * (part / 255) ** 2.2 for weight, part in zip((0.2126, 0.7152, 0.0722), colour, strict=False))


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_both_schemes_are_legible_and_the_button_swaps_them(view, page, scheme):
    page.emulate_media(color_scheme=scheme)
    view(report_of(mixed()), mixed())
    for is_dark in (scheme == "dark", scheme != "dark"):
        pairs = [[luminance(colour) + 0.05 for colour in pair] for pair in page.evaluate(PAINT)]
        assert len(pairs) > 20
        assert min(ink / ground if is_dark else ground / ink for ground, ink in pairs) >= 4.5
        page.get_by_label("Switch between light and dark").click()


def test_a_narrow_window_needs_no_sideways_scrolling(view, page):
    page.set_viewport_size({"width": 360, "height": 700})
    name = "x" * 300
    traces = [trace(name, tool=name, result={name: name}, reply=name, category=name)]
    view(report_of(traces, **every_section(name)), traces)
    for tab in texts(page, "nav a"):
        go_to(page, tab)
        assert page.evaluate(
            "[...document.querySelectorAll('html, .page, .detail')].every((e) => e.scrollWidth <= 360)"
        )


def test_5000_cases(view):
    good, bad = mixed()[:2]
    report = report_of([good, bad])
    traces = [(bad if n % 10 == 9 else good).model_copy(update={"id": f"case-{n}"}) for n in range(5000)]
    results = [report.results[n % 10 == 9].model_copy(update={"id": f"case-{n}"}) for n in range(5000)]
    page = view(with_results(report, results), traces)
    page.press(".list", "End")
    assert opened(page) == "case-4998"
    assert page.get_attribute("[aria-selected=true]", "aria-posinset") == "5000"
    assert 0 < page.locator("[aria-selected=true]").bounding_box()["y"] < 800
    assert len(listed(page)) < 60
    page.fill("input", "south")
    assert page.text_content(".tally span") == "500 of 5,000 cases"
    page.eval_on_selector(".list", "list => list.scrollTop = list.scrollHeight")
    page.click(".row:has-text('case-4999')")
    assert texts(page, "mark") == ["south"]


def test_what_is_left_out_is_counted(view, monkeypatch):
    monkeypatch.setattr(html, "MAX_RESULTS", 3)
    monkeypatch.setattr(html, "MAX_TRACE_BYTES", 1)
    page = view(report_of(mixed()), mixed())
    assert listed(page) == ["fail: foreign", "fail: refund", "error: crashed"]
    assert "Left out: 1 review, 1 pass." in page.text_content(".filters .banner")
    page.keyboard.press("j")
    assert "The trace is left out" in page.text_content(".detail")
    assert "unauthorized-call" in page.text_content(".finding")
