// The search and the filters. Each count says how many cases a choice would list, given the other filters.

const FILTERS = {
  problem: problemNumbers,
  verdict: (result) => [result.verdict],
  rule: (result) => result.rules,
  tool: (result) => [...new Set(result.findings.map((finding) => finding.tool).filter(Boolean))],
  category: (result) => (isPresent(report.categories) && hasTrace(result) ? [result.category ?? noCategory] : []),
  variant: (result) => [result.variant].filter(Boolean),
  change: (result) => [changes.get(result.id)?.kind].filter(Boolean),
};
const MENUS = ["rule", "tool", "category", "variant", "change"];
const NO_FILTERS = Object.fromEntries(["q", ...Object.keys(FILTERS)].map((name) => [name, ""]));

const labelsOf = (result) => [isFlaky(result) && "flaky", overrideOf(result)].filter(Boolean);
const textsIn = (value) => (typeof value === "object" ? Object.values(value ?? {}).flatMap(textsIn) : [value]);
const activeFilters = () => Object.keys(NO_FILTERS).filter((name) => state[name]);

const searchTexts = new Map();
function searchText(result) {
  if (!searchTexts.has(result)) {
    const { id, category, error, rules, findings } = result;
    const words = [id, category, error, ...labelsOf(result), ...rules, ...findings.map((each) => each.message)];
    const { steps } = JSON.parse(traceLine(result, "traces") || "{}");
    searchTexts.set(result, [...words, ...textsIn(steps)].join("\n").toLowerCase());
  }
  return searchTexts.get(result);
}

/** The results that pass every filter but `ignored`. */
function matching(ignored) {
  const terms = (state.q ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  const passes = (result, name) =>
    name === "q"
      ? terms.every((term) => searchText(result).includes(term))
      : FILTERS[name](result).some((value) => keyOf(value) === state[name]);
  const names = activeFilters().filter((name) => name !== ignored);
  return results.filter((result) => names.every((name) => passes(result, name)));
}

function tallyOf(name, among) {
  const tally = new Map();
  for (const value of among.flatMap(FILTERS[name])) tally.set(value, (tally.get(value) ?? 0) + 1);
  return tally;
}

function filterMenu(name) {
  const values = [...tallyOf(name, results).keys()].sort();
  const options = values.map((value) => new Option("", keyOf(value)));
  const change = (event) => go({ [name]: event.target.value, case: "" });
  const element = h(
    "select",
    { name, change, "aria-label": `Filter by ${name}` },
    new Option(`Any ${name}`, ""),
    options,
  );
  function update(tally) {
    values.forEach((value, n) => {
      options[n].text = `${escapeControls(clip(value, 60))} (${count(tally.get(value) ?? 0)})`;
    });
    element.value = state[name] ?? "";
  }
  return values.length > 0 && { name, element, update };
}

function verdictButtons() {
  const click = ({ currentTarget: { value } }) => go({ verdict: state.verdict === value ? "" : value, case: "" });
  const verdicts = VERDICTS.filter((verdict) => report.summary[verdict]);
  const buttons = verdicts.map((value) => h(`button.${value}`, { click, value }));
  function update(tally) {
    const isNarrowed = activeFilters().some((name) => name !== "verdict");
    verdicts.forEach((verdict, n) => {
      const number = isNarrowed ? (tally.get(verdict) ?? 0) : report.summary[verdict];
      show(buttons[n], sign(verdict), `${count(number)} ${verdict}`);
      buttons[n].setAttribute("aria-pressed", verdict === state.verdict);
    });
  }
  const element = h("div.verdicts", { role: "group", "aria-label": "Filter by verdict" }, buttons);
  return { name: "verdict", element, update };
}

function leftOutNote() {
  const listed = tallyOf("verdict", results);
  const missing = (verdict) => report.summary[verdict] - (listed.get(verdict) ?? 0);
  const leftOut = VERDICTS.filter(missing).map((verdict) => `${count(missing(verdict))} ${verdict}`);
  const note = `Only the ${count(results.length)} most urgent are listed and searched. Left out: ${leftOut.join(", ")}.`;
  return leftOut.length > 0 && h("p.banner.review", note);
}

function unsearchedNote() {
  const lacksSteps = (result) => hasTrace(result) && !traceLine(result, "traces").startsWith("{");
  const number = state.q ? matching("q").filter(lacksSteps).length : 0;
  const note = `This page lacks the steps of ${several(number, "case")}, so only their ids and findings were searched.`;
  return number > 0 && h("p.banner.review", note);
}

/** `leave` moves on from the search field. */
function filterPanel(leave) {
  const search = h("input", {
    type: "search",
    placeholder: "Search cases and traces",
    "aria-label": "Search",
    input: () => go({ q: search.value, case: "" }),
    keydown: (event) => ["Enter", "ArrowDown"].includes(event.key) && (event.preventDefault(), leave()),
  });
  const [verdicts, menus] = [verdictButtons(), MENUS.map(filterMenu).filter(Boolean)];
  const tally = h("span", { "aria-live": "polite" });
  const clear = h("button.more", { click: () => (go(NO_FILTERS), search.focus()) }, "Clear filters");
  const notes = h("div.notes");
  let listed;
  let applied;

  /** Returns the results that pass the filters. */
  function update() {
    const wanted = JSON.stringify(activeFilters().map((name) => [name, state[name]]));
    if (wanted === applied) return listed;
    [applied, listed] = [wanted, matching()];
    if (search.value !== (state.q ?? "")) search.value = state.q ?? "";
    for (const { name, update } of [verdicts, ...menus]) update(tallyOf(name, state[name] ? matching(name) : listed));
    clear.hidden = !activeFilters().length;
    show(tally, !clear.hidden && `${count(listed.length)} of `, several(results.length, "case"));
    show(notes, leftOutNote(), problemNote(), unsearchedNote());
    return listed;
  }

  const choices = h(
    "div.menus",
    menus.map((menu) => menu.element),
  );
  const parts = [search, verdicts.element, choices, h("div.tally", tally, clear), notes];
  return { element: h("div.filters", { role: "search" }, parts), search, update };
}
