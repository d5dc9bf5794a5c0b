// The filters and the list of results. Only the visible rows are drawn, so a long list stays fast.

const ROW_HEIGHT = 52;
const SPARE_ROWS = 10;
const FILTERS = {
  rule: (result) => result.rules,
  tool: (result) => [...new Set(result.findings.map((finding) => finding.tool).filter(Boolean))],
  category: (result) => [result.category].filter(Boolean),
  variant: (result) => [result.variant].filter(Boolean),
  change: (result) => [changes.get(result.id)?.kind].filter(Boolean),
};
const NO_FILTERS = { q: "", verdict: "", rule: "", tool: "", category: "", variant: "", change: "" };

const labelsOf = (result) => [isFlaky(result) && "flaky", overrideOf(result)].filter(Boolean);

const searchTexts = [];
function searchText(result, position) {
  const { id, category, error, rules, findings } = result;
  const words = [id, category, error, ...labelsOf(result), ...rules, ...findings.map((each) => each.message)];
  return (searchTexts[position] ??= [...words, ...textsIn(JSON.parse(storedTraces.traces[position] || "{}").steps)]
    .join("\n")
    .toLowerCase());
}

const textsIn = (value) => (typeof value === "object" ? Object.values(value ?? {}).flatMap(textsIn) : [value]);

function matching() {
  const terms = (state.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  return results.filter(
    (result, position) =>
      (!state.verdict || result.verdict === state.verdict) &&
      Object.entries(FILTERS).every(([name, of]) => !state[name] || of(result).map(keyOf).includes(state[name])) &&
      terms.every((term) => searchText(result, position).includes(term)),
  );
}

function filterMenu(name) {
  const tally = new Map();
  for (const value of results.flatMap(FILTERS[name])) tally.set(value, (tally.get(value) ?? 0) + 1);
  const options = [...tally.keys()]
    .sort()
    .map((value) => new Option(`${escapeControls(clip(value, 60))} (${count(tally.get(value))})`, keyOf(value)));
  const change = (event) => go({ [name]: event.target.value, case: "" });
  return (
    tally.size > 0 &&
    h("select", { name, change, "aria-label": `Filter by ${name}` }, new Option(`Any ${name}`, ""), options)
  );
}

function verdictButton(verdict) {
  const click = () => go({ verdict: state.verdict === verdict ? "" : verdict, case: "" });
  return h(`button.${verdict}`, { click, value: verdict }, sign(verdict), count(report.summary[verdict]), " ", verdict);
}

function resultRow(result, n, total, isChosen) {
  const change = changes.get(result.id);
  const cause = result.rules.join(", ") || result.error || result.category;
  const row = h(
    "div.row",
    { id: `row-${n}`, role: "option", "aria-selected": isChosen, "aria-posinset": n + 1, "aria-setsize": total },
    sign(result.verdict),
    h("span.name", h("span.offscreen", `${result.verdict}: `), h("bdi", result.id.slice(-200))),
    h("span.score", Math.floor(result.score)),
    h(
      "span.cause",
      change && changeTag(change),
      labelsOf(result).map((label) => tag(label, "review")),
      clip(cause ?? "", 200),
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
  const tally = h("span", { "aria-live": "polite" });
  const clear = h("button.more", { click: () => (go(NO_FILTERS), search.focus()) }, "Clear filters");
  const input = () => go({ q: search.value, case: "" });
  const keydown = (event) => ["Enter", "ArrowDown"].includes(event.key) && (event.preventDefault(), list.focus());
  const search = h("input", {
    type: "search",
    name: "q",
    placeholder: "Search cases and traces",
    "aria-label": "Search",
    input,
    keydown,
  });
  const verdicts = VERDICTS.filter((verdict) => report.summary[verdict]).map(verdictButton);
  const menus = Object.keys(FILTERS).map(filterMenu).filter(Boolean);
  const leftOut = VERDICTS.map((verdict) => [
    report.summary[verdict] - results.filter((each) => each.verdict === verdict).length,
    verdict,
  ])
    .filter(([number]) => number)
    .map(([number, verdict]) => `${count(number)} ${verdict}`);
  const filters = h(
    "div.filters",
    { role: "search" },
    search,
    h("div.verdicts", { role: "group", "aria-label": "Filter by verdict" }, verdicts),
    h("div.menus", menus),
    h("div.tally", tally, clear),
    leftOut.length > 0 &&
      h(
        "p.banner.review",
        `Only the ${count(results.length)} most urgent are listed. Left out: ${leftOut.join(", ")}.`,
      ),
  );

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
    listed = matching();
    chosen = state.case ? results[positions.get(state.case)] : listed[0];
    for (const field of [search, ...menus])
      if (field.value !== (state[field.name] ?? "")) field.value = state[field.name] ?? "";
    for (const button of verdicts) button.setAttribute("aria-pressed", button.value === state.verdict);
    clear.hidden = !Object.keys(NO_FILTERS).some((name) => state[name]);
    const said = `${clear.hidden ? "" : `${count(listed.length)} of `}${several(results.length, "case")}`;
    if (tally.textContent !== said) show(tally, said);
    rows.style.height = `${listed.length * ROW_HEIGHT}px`;
    const top = listed.indexOf(chosen) * ROW_HEIGHT;
    list.scrollTop = Math.min(Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight), top);
    drawRows();
    if (chosen && drawn?.chosen === chosen && drawn.view === state.view) return;
    const missing = state.case ? `This page has no case ${state.case}.` : "No case matches these filters.";
    show(detail, chosen ? caseView(chosen) : h("p.empty", missing)).scrollTop = 0;
    drawn = { chosen, view: state.view };
  }

  addEventListener("resize", drawRows);
  const shortcuts = new Map([
    ["/", () => search.focus()],
    ["j", () => (move(1), list.focus())],
    ["k", () => (move(-1), list.focus())],
    ["c", () => chosen?.reproduce && copy(escapeControls(chosen.reproduce))],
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
  return { element: h("div.cases", h("div.side", filters, list, hints), detail), update, shortcuts };
}
