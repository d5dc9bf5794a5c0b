// How the run differs from its baseline.

const CAUTIOUS_OUTCOMES = ["clarify", "refuse", "escalate"];

/** How many cases changed in one way. It links to those that this run has. */
function changeTotal([kind, number]) {
  const label = tag(`${count(number)} ${kind.replace("-", " ")}`, number ? CHANGE_LEVELS[kind] : "plain");
  return number && kind !== "removed" ? h("a", { href: address({ change: kind }) }, label) : label;
}

/** Shows how a figure changed. `isWorse` receives the difference, after minus before. */
function movement({ before, after }, format, isWorse) {
  const [was, now] = [before, after].map((value) => (value === undefined ? "–" : format(value)));
  if (was === now) return h("span.quiet", now);
  return [
    h("span.quiet", `${was} → `),
    h("b", now),
    isWorse(after - before) && tag(after > before ? "▲ up" : "▼ down", "fail"),
  ];
}

function changesPage() {
  const { baseline, shifts, outcomes, judge, totals, changes: listed } = report.comparison;
  const leftOut = Object.values(totals).reduce((sum, number) => sum + number) - listed.length;
  const [falls, rises] = [(rise) => rise < 0, (rise) => rise > 0];
  const changeCells = (change) => [
    caseLink(change.id, "diff"),
    changeTag(change),
    verdictsOf(change),
    [h("code", change.where), change.cause && h("div.quiet", `from ${change.cause}`)],
    h("code", change.was),
    h("code", change.now),
  ];
  const shiftCells = (shift) => [
    shift.category ?? h("b", "All cases"),
    movement(shift.pass_rate, percent, falls),
    movement(shift.latency_ms, milliseconds, rises),
    movement(shift.cost_usd, dollars, rises),
  ];
  const behaviour = [
    ...Object.entries(outcomes).map(([name, pair]) => [
      `Replies that ${name}`,
      movement(pair, count, (rise) => rise < 0 && CAUTIOUS_OUTCOMES.includes(name)),
    ]),
    ...Object.entries(judge).map(([name, pair]) => [`The judge's mark for ${name}`, movement(pair, count, falls)]),
  ];
  return [
    h("h2", `Against ${baseline}`),
    h("p.totals", Object.entries(totals).map(changeTotal)),
    listed.length
      ? table("Changed cases", ["Case", "Change", "Verdict", "First difference", "Was", "Now"], listed, changeCells)
      : h("p.quiet", "No case changed."),
    leftOut > 0 && h("p.banner.review", `${count(leftOut)} more changes are in report.json.`),
    section(
      "Shifts",
      h(
        "div.columns",
        h(
          "div",
          table("Shifts by category", ["Category", "Pass rate", "Mean latency", "Mean cost"], shifts, shiftCells),
        ),
        behaviour.length > 0 &&
          h(
            "div",
            table("Shifts in behaviour", ["Behaviour", "Shift"], behaviour, (cells) => cells),
          ),
      ),
    ),
    facts(report.comparison, ["baseline", "changes", "totals", "shifts", "outcomes", "judge"]),
  ];
}
