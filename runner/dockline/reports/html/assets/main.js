// The header and the pages. The address holds the whole state, so any view can be linked.

let state = {};
const main = document.getElementById("main");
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
    ["mutants", "Mutants", report.mutants, mutantsPage],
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
  if (!location.hash && report.mutants && report.verdict === "pass") state.tab = "mutants";
  if (!location.hash && report.audit && report.inputs.command === "audit") state.tab = "access";
  update();
}

function themeButton() {
  const root = document.documentElement;
  const isDark = () =>
    root.dataset.theme ? root.dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  const click = () => (root.dataset.theme = isDark() ? "light" : "dark");
  return h("button.theme", { click, "aria-label": "Switch between light and dark", title: "Light or dark" }, "◐");
}

function header() {
  const { summary, inputs, policy, shard } = report;
  const shares = VERDICTS.filter((verdict) => summary[verdict]).map((verdict) => {
    const share = h(`span.${verdict}`);
    share.style.flexGrow = summary[verdict];
    return share;
  });
  const about = [
    `${inputs.command} of ${clip(policy.name, 60)}`,
    `average score ${report.average_score}`,
    shard && `shard ${shard.index} of ${shard.count}`,
  ];
  return [
    h(
      "div.masthead",
      h(
        "h1",
        h("span.brand", "Dockline "),
        badge(report.verdict),
        ` ${count(summary.pass)} of ${count(summary.total)} passed`,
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
