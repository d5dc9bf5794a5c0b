// The header and the pages. The address holds the whole state, so any view can be linked.

const THEME_KEY = "dockline-theme";

let state = {};
const main = document.getElementById("main");
const isMutation = report.inputs.min_kill !== undefined;
const isAudit = report.inputs.command === "audit";
const cases = casesPage();
const pages = new Map(
  [
    ["cases", "Cases", true],
    ["access", "Access", report.audit, accessPage],
    ["changes", "Changes", report.comparison, changesPage],
    [
      "variants",
      report.variants.length ? "Variants" : "Repeats",
      report.variants.length || report.reliability.length,
      variantsPage,
    ],
    ["mutants", "Mutants", isMutation || report.mutants, mutantsPage],
    ["fuzz", "Fuzzing", report.fuzz, fuzzPage],
    ["coverage", "Coverage", report.coverage, coveragePage],
    ["judge", "Judge", report.judge, judgePage],
    ["about", "About this run", true, aboutPage],
  ]
    .filter(([, , isPresent]) => isPresent)
    .map(([name, label, , draw]) => [name, { draw, link: h("a", { href: address({ tab: name }) }, label) }]),
);
pages.get("cases").element = cases.element;

function update() {
  const page = pages.get(state.tab) ?? pages.get("cases");
  for (const each of pages.values()) each.link.setAttribute("aria-current", each === page ? "page" : "false");
  page.element ??= h("div.page", { tabindex: 0, role: "region", "aria-label": page.link.textContent }, page.draw());
  if (!page.element.isConnected) {
    const losesFocus = main.contains(document.activeElement);
    show(main, page.element);
    if (losesFocus) (page.element.querySelector(".list") ?? page.element).focus();
  }
  if (page.element === cases.element) {
    cases.update();
    page.link.href = address({ ...state, tab: "cases" });
  }
}

function go(change) {
  state = { ...state, ...change };
  update();
  try {
    history.replaceState(null, "", address(state));
  } catch {
    // Browsers limit how often the address may change. The page is right without it.
  }
}

function followAddress() {
  state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (!location.hash && isMutation) state.tab = "mutants";
  if (!location.hash && isAudit) state.tab = "access";
  update();
}

/** Gives `use` the browser's storage, which a frame or a privacy setting may forbid. */
function withStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

function themeButton() {
  const { dataset } = document.documentElement;
  dataset.theme = withStorage((storage) => storage.getItem(THEME_KEY)) ?? "";
  function click() {
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = isDark ? "light" : "dark";
    withStorage((storage) => storage.setItem(THEME_KEY, dataset.theme));
  }
  return h("button.theme", { click, "aria-label": "Switch between light and dark", title: "Light or dark" }, "◐");
}

function header() {
  const { summary, inputs, policy, shard } = report;
  const tried = isMutation && report.mutants?.length;
  const counts = tried ? { fail: survivors.length, pass: tried - survivors.length } : summary;
  const passed = `${count(summary.pass)} of ${count(summary.total)}`;
  const shares = VERDICTS.filter((verdict) => counts[verdict]).map((verdict) => {
    const share = h(`span.${verdict}`);
    share.style.flexGrow = counts[verdict];
    return share;
  });
  const about = [
    `${isMutation ? "mutate" : inputs.command} of ${clip(policy.name, 60)}`,
    isMutation ? `${passed} cases passed` : !isAudit && `average score ${fixed(report.average_score, 1)}`,
    shard && `shard ${shard.index} of ${shard.count}`,
  ];
  return [
    h(
      "div.masthead",
      h(
        "h1",
        h("span.brand", "Dockline "),
        badge(report.verdict),
        isMutation ? ` ${mutantsHeadline()}` : ` ${passed} ${isAudit ? "tools " : ""}passed`,
      ),
      h(
        "ul.about",
        about.filter(Boolean).map((text) => h("li", text)),
        notices(),
      ),
      h(
        "nav",
        { "aria-label": "Sections" },
        [...pages.values()].map((page) => page.link),
      ),
      themeButton(),
    ),
    h("div.shares", { "aria-hidden": true }, shares),
  ];
}

addEventListener("hashchange", followAddress);
addEventListener("keydown", (event) => {
  const isTyping = event.target.matches?.("input, select, textarea");
  const action = cases.shortcuts.get(event.key);
  if (!action || isTyping || event.ctrlKey || event.metaKey || event.altKey || !cases.element.isConnected) return;
  event.preventDefault();
  action();
});
document.title = `${report.verdict.toUpperCase()} · ${escapeControls(clip(report.policy.name, 60))} · Dockline`;
show(document.getElementById("top"), header());
followAddress();
