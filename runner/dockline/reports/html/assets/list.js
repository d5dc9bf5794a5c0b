// The list of results. Only the visible rows are drawn, so a long list stays fast.

const ROW_HEIGHT = 52;
const SPARE_ROWS = 10;

function resultRow(result, n, total, isChosen) {
  const change = changes.get(result.id);
  const problem = result.verdict !== "error" && report.problems[problemOf.get(result.id)];
  const cause = result.rules.join(", ") || result.error || result.category;
  const row = h(
    "div.row",
    { id: `row-${n}`, role: "option", "aria-selected": isChosen, "aria-posinset": n + 1, "aria-setsize": total },
    sign(result.verdict),
    h("span.name", h("span.offscreen", `${result.verdict}: `), h("bdi", result.id.slice(-200))),
    h("span.score", hasTrace(result) && fixed(result.score, 1)),
    h(
      "span.cause",
      change && changeTag(change),
      labelsOf(result).map((label) => tag(label, "review")),
      problem ? problemTitle(problem) : clip(cause ?? "", 200),
    ),
  );
  row.addEventListener("click", () => go({ case: keyOf(result.id) }));
  row.style.top = `${n * ROW_HEIGHT}px`;
  return row;
}

function casesPage() {
  let listed = [];
  let chosen;
  let drawn;
  const rows = h("div.rows");
  const list = h(
    "div.list",
    { role: "listbox", "aria-label": "Cases", tabindex: 0, scroll: drawRows, keydown: onKey },
    rows,
  );
  const detail = h("section.detail", { "aria-label": "The open case", tabindex: 0 });
  const [problems, filters] = [problemsPanel(), filterPanel(() => list.focus())];

  function drawRows() {
    const at = listed.indexOf(chosen);
    const first = Math.max(Math.floor(list.scrollTop / ROW_HEIGHT) - SPARE_ROWS, 0);
    const last = Math.min(first + Math.ceil(innerHeight / ROW_HEIGHT) + 2 * SPARE_ROWS, listed.length);
    const inSight = new Set([...Array.from({ length: last - first }, (_, n) => first + n), ...(at < 0 ? [] : [at])]);
    show(
      rows,
      [...inSight].map((n) => resultRow(listed[n], n, listed.length, n === at)),
    );
    if (at < 0) list.removeAttribute("aria-activedescendant");
    else list.setAttribute("aria-activedescendant", `row-${at}`);
  }

  function move(by) {
    const next = listed[Math.max(Math.min(listed.indexOf(chosen) + by, listed.length - 1), 0)];
    if (next) go({ case: keyOf(next.id) });
  }

  function onKey(event) {
    const by = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: Infinity, Home: -Infinity }[event.key];
    if (event.altKey || event.ctrlKey || event.metaKey || (!by && event.key !== "Enter")) return;
    event.preventDefault();
    if (by) move(by);
    else detail.focus();
  }

  function update() {
    problems.update();
    listed = filters.update();
    chosen = state.case ? results[positions.get(state.case)] : listed[0];
    rows.style.height = `${listed.length * ROW_HEIGHT}px`;
    const top = listed.indexOf(chosen) * ROW_HEIGHT;
    list.scrollTop = Math.min(Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight), top);
    drawRows();
    if (chosen && drawn?.chosen === chosen && drawn.view === state.view) return;
    const missing = state.case ? `This page has no case ${state.case}.` : "No case matches these filters.";
    show(detail, chosen ? caseView(chosen) : h("p.empty", missing)).scrollTop = 0;
    drawn = { chosen, view: state.view };
    // In a narrow window the whole page scrolls, and the list must stay in view.
    if (detail.scrollHeight > detail.clientHeight) reveal({ position: chosen?.root });
  }

  addEventListener("resize", drawRows);
  const shortcuts = new Map([
    ["/", () => filters.search.focus()],
    ["j", () => (move(1), list.focus())],
    ["k", () => (move(-1), list.focus())],
    ["c", () => chosen?.reproduce && copy(escapeControls(rerun(chosen.reproduce)))],
    ["d", () => (go({ view: state.view ? "" : "diff" }), detail.focus())],
    ["Escape", () => list.focus()],
  ]);
  const keys = [["j k", "move"], ["/", "search"], ["c", "copy"], ...(report.comparison ? [["d", "diff"]] : [])];
  const hints = h(
    "p.hints",
    keys.map(([names, action]) =>
      h(
        "span",
        names.split(" ").map((name) => h("kbd", name)),
        action,
      ),
    ),
  );
  return {
    element: h("div.cases", problems.element, h("div.side", filters.element, list, hints), detail),
    update,
    shortcuts,
  };
}
