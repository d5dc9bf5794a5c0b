// The pages about the whole run, and a plain view of any part of the report that has no page of its own.

const REPORT_KEYS = [
  ...["version", "verdict", "summary", "average_score", "rules", "categories", "inputs", "policy", "variants"],
  ...["reliability", "mutants", "fuzz", "audit", "comparison", "coverage", "drift", "judge", "problems"],
];
const SINGULARS = { calls: "call", values: "value", replies: "reply", steps: "step", traces: "trace" };
const REPLAYED = { replay: "replayed: nothing was live", "replay-model": "replayed: the model was not live" };

const isPresent = (value) =>
  value !== undefined && value !== null && (typeof value !== "object" || Object.keys(value).length > 0);

/** The members of a record, except those in `known`. */
function facts(record, known = []) {
  const entries = Object.entries(record).filter(([name, value]) => !known.includes(name) && isPresent(value));
  const draw = (value) => {
    if (Array.isArray(value)) return value.map((item) => h("div", draw(item)));
    return typeof value === "object" && value ? facts(value) : longText(String(value));
  };
  return (
    entries.length > 0 &&
    h(
      "dl",
      entries.map(([name, value]) => [h("dt", name.replaceAll("_", " ")), h("dd", draw(value))]),
    )
  );
}

const section = (title, content) => content && [h("h2", title), content];

/** Notices of what the verdict does not show: replay, drift, and excused and signed-off results. */
function notices() {
  const excused = results.filter((result) => result.excused).length;
  const signed = results.filter((result) => result.review?.sign_off?.decision === "accept").length;
  const unchecked = (report.coverage?.warnings.length ?? 0) + results.filter(isUnchecked).length;
  const notice = (label, target) => h("li", h("a", { href: address(target) }, tag(label, "review")));
  return [
    report.inputs.cassettes in REPLAYED && notice(REPLAYED[report.inputs.cassettes], { tab: "about" }),
    report.drift.length > 0 && notice("the tools differ from the policy", { tab: "about" }),
    unchecked > 0 && notice(`${count(unchecked)} unchecked`, { tab: "coverage" }),
    excused > 0 && notice(`${count(excused)} excused`, { q: "excused" }),
    signed > 0 && notice(`${count(signed)} signed off`, { q: "signed off" }),
  ];
}

function fuzzPage() {
  const { failures, reach, ...figures } = report.fuzz;
  const failureView = (failure) =>
    h(
      `div.finding.${failure.verdict}`,
      h(
        "h3",
        sign(failure.verdict),
        failure.rule ?? "error",
        h("span.quiet", `in ${several(failure.count, "generated case")}`),
      ),
      h("p", failure.message),
      h("p", caseLink(`fuzz-${figures.seed}-${failure.first}`, "", "The timeline of the first case that showed it")),
      h("p.quiet", `The smallest case, in ${failure.file}:`),
      valueView(failure.case),
      copyable(rerun(failure.reproduce), "Copy command"),
    );
  const reached = ([name, number]) => [name, number || tag("never", "review")];
  const tallies = Object.entries(reach).filter(([, tally]) => isPresent(tally));
  return [
    section("Distinct failures", failures.length ? failures.map(failureView) : h("p.quiet", "None was found.")),
    section("Search", facts(figures)),
    section(
      "Reach",
      h(
        "div.columns",
        tallies.map(([part, tally]) =>
          h("div", table(part, [part.replaceAll("_", " "), "cases"], Object.entries(tally), reached)),
        ),
      ),
    ),
  ];
}

function judgePage() {
  const cells = ({ id, rating, comparison, error }) => [
    caseLink(id),
    ...["clarity", "tone", "completeness"].map((quality) => rating?.[quality] ?? "–"),
    [rating?.reason, comparison && `preferred: ${comparison.preferred}. ${comparison.reason}`, error].map((text) =>
      h("div", text),
    ),
  ];
  return [
    h("h2", "Advisory judge"),
    h("p.quiet", "This is a model's opinion. It changes no verdict, score or exit code."),
    facts(report.judge, ["cases"]),
    section(
      "Ratings",
      report.judge.cases.length > 0 &&
        table("Ratings", ["Case", "Clarity", "Tone", "Completeness", "Remarks"], report.judge.cases, cells),
    ),
  ];
}

function coveragePage() {
  const { clauses, warnings, is_filtered } = report.coverage;
  const rank = (clause) => (clause.idle ? 0 : clause.judged ? 2 : 1);
  const cells = (clause) => [
    [h("code", clause.clause), clause.variant && h("span.quiet", ` @${clause.variant}`)],
    clause.rule,
    clause.fields.join(", "),
    clause.idle
      ? [tag("idle", "review"), clause.nearest && [" nearest: ", h("code", clause.nearest)]]
      : clause.judged
        ? `${count(clause.judged)} ${clause.judged === 1 ? SINGULARS[clause.unit] : clause.unit}`
        : h("span.quiet", "nothing"),
  ];
  const used = clauses.filter((clause) => clause.judged).length;
  const sorted = [...clauses].sort((one, other) => rank(one) - rank(other));
  return [
    h("h2", "What was checked"),
    h("p.quiet", `${count(used)} of ${several(clauses.length, "clause")} judged something.`),
    (is_filtered || report.shard) && h("p.quiet", "This is a part of the corpus, so no clause counts as idle."),
    results
      .filter(isUnchecked)
      .map((result) => h("p.banner.review", caseLink(result.id), h("div", result.error), result.findings[0].message)),
    warnings.map((note) => h("p.banner.review", note.message, h("span.quiet", ` ${place(note)}`))),
    clauses.length > 0 && table("Coverage", ["Clause", "Rule", "Fields", "Judged"], sorted, cells),
  ];
}

function aboutPage() {
  const { rules, categories, drift, inputs, policy } = report;
  const link = (filter, name) =>
    results.some((result) => FILTERS[filter](result).includes(name))
      ? h("a", { href: address({ [filter]: keyOf(name) }) }, name)
      : name;
  const figures = (tally, names) => names.map((name) => (tally[name] ? count(tally[name]) : "–"));
  const levels = ["fail", "review", "warn"];
  const ruleCells = ([rule, tally]) => [link("rule", rule), ...figures(tally, levels)];
  const categoryCells = ([name, tally]) => [link("category", name), ...figures(tally, VERDICTS)];
  return [
    section(
      "Drift",
      drift.length > 0 &&
        table("Drift", ["Tool", "Difference", "Place"], drift, (each) => [each.tool, each.message, place(each)]),
    ),
    h(
      "div.columns",
      isPresent(rules) &&
        h("div", section("Rules", table("Rules", ["Rule", ...levels], Object.entries(rules), ruleCells))),
      isPresent(categories) &&
        h(
          "div",
          section(
            "Categories",
            table("Categories", ["Category", ...VERDICTS], Object.entries(categories), categoryCells),
          ),
        ),
    ),
    section(
      "Inputs",
      facts(
        { ...report, ...inputs, policy_file: inputs.policy, policy_name: policy.name, policy_digest: policy.digest },
        REPORT_KEYS,
      ),
    ),
  ];
}
