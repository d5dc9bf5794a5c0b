// What `mutate` found: the survivors, each with a case that would catch it, and the kill matrix.

const survivors = report.mutants?.filter((mutant) => !mutant.killed) ?? [];

function mutantsHeadline() {
  if (!report.mutants?.length) return "No mutant was tried";
  const all = several(report.mutants.length, "mutant");
  return survivors.length ? `${count(survivors.length)} of ${all} survived` : `${all} tried, and none survived`;
}

function claimOf({ fails, shows_bug, verified }, whom) {
  if (fails) return shows_bug ? "fails until the bug is fixed" : "fails now";
  return verified ? `passes now and kills ${whom}` : `should kill ${whom}, but is not verified`;
}

/** Survivors that one case catches share a card, so that nobody pastes that case twice. */
function survivorsView(group) {
  const [{ suggestion }] = group;
  return h(
    "div.finding.fail",
    group.map((mutant) => [
      h("h3", sign("fail"), mutant.id, h("span.quiet", place(mutant))),
      [mutant.description, mutant.advice].map((text) => text && h("p", text)),
    ]),
    suggestion && [
      h("p.quiet", `This case ${claimOf(suggestion, group.length > 1 ? "them" : "it")}:`),
      copyable(suggestion.yaml, "Copy case"),
    ],
  );
}

function killMatrix() {
  const mutants = [...survivors, ...report.mutants.filter((mutant) => mutant.killed)];
  const rules = [...new Set(mutants.flatMap((mutant) => [...mutant.rules, ...mutant.expected_rules]))].sort();
  const cell = (mutant, rule) => {
    const [kind, mark, said] = mutant.rules.includes(rule) ? ["fired", "●", "fired"] : ["silent", "○", "did not fire"];
    const isOfNote = kind === "fired" || mutant.expected_rules.includes(rule);
    return isOfNote
      ? h(`td.dot.${kind}`, h("span", { role: "img", "aria-label": said, title: `${rule} ${said}` }, mark))
      : h("td.dot");
  };
  const cells = (mutant) => [
    h("span", { title: mutant.description }, mutant.id),
    mutant.killed ? badge("pass", "killed") : badge("fail", "survived"),
    ...rules.map((rule) => cell(mutant, rule)),
    someCases(mutant.cases),
  ];
  return table("Kill matrix", ["Mutant", "Result", ...rules, "Caught by"], mutants, cells, "matrix");
}

function untriedView() {
  const { total, pass } = report.summary;
  const link = h("a", { href: address({ tab: "cases" }) }, `${count(total - pass)} of ${several(total, "case")}`);
  const why = ["The suite must pass as it is, or a red run proves nothing. ", link, " did not pass."];
  return [h("h2", mutantsHeadline()), pass < total && h("p.banner.review", why)];
}

function mutantsPage() {
  if (!report.mutants?.length) return untriedView();
  const groups = [...Map.groupBy(survivors, (mutant) => mutant.suggestion?.case ?? mutant).values()];
  const remedies = h("div");
  const [total, killed] = [report.mutants.length, report.mutants.length - survivors.length];
  // Rounded down, as in the console, so that a survivor never hides behind 100%.
  const share = Math.floor((1000 * killed) / total) / 10;
  return [
    groups.length > 0 && [h("h2", "Survivors"), remedies, paged(remedies, groups, survivorsView)],
    h("h2", `${count(killed)} of ${several(total, "mutant")} killed (${share}%)`),
    h("p.quiet", "Each mutant is a deliberate bug. ● The rule caught it. ○ The rule could have, and did not fire."),
    killMatrix(),
  ];
}
