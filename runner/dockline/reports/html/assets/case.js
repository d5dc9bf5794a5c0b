// One result: what it is, how to run it again, and its timeline or its diff.

const RESULT_KEYS = [
  ...["id", "verdict", "score", "findings", "findings_left_out", "rules", "error", "category", "file", "line"],
  ...["reproduce", "latency_ms", "cost_usd", "tokens", "case", "variant", "runs", "excused", "review", "loosening"],
  ...["error_steps", "root"],
  "min_pass",
];
const NO_TRACE = {
  null: "is not in this report",
  full: "is left out, as more urgent traces filled the page",
  large: "is too large for this page",
  unwritable: "holds a value that cannot be shown",
};
const CHANGE_LEVELS = { "newly-failing": "fail", fixed: "pass", changed: "review" };

const changeTag = ({ kind }) => tag(kind.replace("-", " "), CHANGE_LEVELS[kind]);
const verdictsOf = ({ before = "new", after }) => [...new Set([before, after].filter(Boolean))].join(" → ");
const isTrace = (trace) => trace?.steps !== undefined;

function callerOf({ tenant, roles = [], attributes = {} } = {}) {
  const traits = Object.entries(attributes).map(([name, value]) => `${name} ${JSON.stringify(value)}`);
  return [
    tenant !== undefined && `tenant ${JSON.stringify(tenant)}`,
    roles.length && `roles ${roles.join(", ")}`,
    ...traits,
  ].filter(Boolean);
}

function runsView({ runs, min_pass: needed }) {
  const passed = runs.filter((run) => run.verdict === "pass").length;
  const ending = needed ? `; ${needed} must pass` : passed < runs.length ? "; this is the worst" : "";
  const note = `${passed} of ${several(runs.length, "run")} passed${ending}`;
  return h(
    "p.runs",
    runs.slice(0, 50).map((run) => sign(run.verdict)),
    h("span.quiet", note),
  );
}

/** Why a result's verdict is not what its findings alone would give. */
function overrideOf({ excused, review }) {
  const decision = review?.sign_off?.decision;
  return excused ? "excused" : decision && (decision === "accept" ? "signed off" : "rejected");
}

function overrideView(result) {
  const { sign_off: decided, lapsed } = result.review ?? {};
  const until = decided?.expires ? `, until ${decided.expires}` : "";
  return [
    result.excused && h("p.banner.review", "Excused: it fails just as it does in the baseline."),
    decided &&
      h(
        "p.banner.accent",
        decided.decision === "accept" ? "Signed off" : "Rejected",
        ` by ${decided.by} on ${decided.date}${until}: ${decided.why}`,
      ),
    lapsed && h("p.banner.review", `The recorded decision does not hold: ${lapsed}`),
  ];
}

function looseningView({ before, after, hides, note }) {
  const cells = (hidden) => [caseLink(hidden.id), hidden.verdict, hidden.findings.map((text) => h("div", text))];
  return [
    note && h("p.banner.review", note),
    h(
      "div.columns",
      [
        ["Before", before],
        ["After", after],
      ].map(([title, value]) =>
        h("div", h("h3", title), value === undefined ? h("p.quiet", "Not set") : valueView(value)),
      ),
    ),
    hides.length > 0 && [
      h("h3", "What this hides"),
      table("Hidden cases", ["Case", "At the base", "Findings"], hides, cells),
    ],
  ];
}

function jumpTo([finding, ...others]) {
  const jump = () => {
    if (state.view) go({ view: "" });
    reveal(finding).focus({ preventScroll: true });
  };
  const step = finding.step !== undefined && h("span.quiet", `step ${finding.step}`);
  return h(
    `button.jump.${finding.level}`,
    { click: jump },
    sign(finding.level),
    finding.rule,
    others.length > 0 && ` ×${others.length + 1}`,
    step,
  );
}

function baselineView(result, trace, baseline) {
  const change = changes.get(result.id);
  const first = change?.where && [
    ". First difference: ",
    h("code", change.where),
    change.cause && `, from ${change.cause}`,
  ];
  return [
    change && h("p", changeTag(change), " ", verdictsOf(change), first),
    isTrace(trace) && isTrace(baseline)
      ? diffView([...baseline.steps.entries()], [...trace.steps.entries()], ["Baseline", "This run"])
      : [
          facts({ was: change?.was, now: change?.now }),
          h("p.quiet", "Both traces are needed for a diff, and this page lacks one."),
        ],
  ];
}

/** Once an invariant broke, the findings of other rules mostly follow from that. */
function findingsOf(result) {
  const isGrave = result.findings.some(({ rule, level }) => level === "fail" && invariants.includes(rule));
  const isKnockOn = (finding) => isGrave && !invariants.includes(finding.rule);
  return result.findings.map((finding, position) => ({ ...finding, position, isKnockOn: isKnockOn(finding) }));
}

function caseView(result) {
  const [trace, baseline] = [traceOf(result, "traces"), traceOf(result, "baseline")];
  const findings = findingsOf(result);
  const hasDiff = baseline !== null || changes.get(result.id)?.before !== undefined;
  const showsDiff = hasDiff && state.view === "diff";
  const about = [
    hasTrace(result) && `score ${fixed(result.score, 1)}`,
    result.category,
    result.variant,
    ...callerOf(trace?.identity),
    measures(result),
    place(result),
  ];
  const link = () => copy(linkTo({ case: keyOf(result.id), view: showsDiff && "diff" }));
  const viewButton = (label, view) => {
    const click = () => (go({ view }), document.querySelector('.switch [aria-pressed="true"]').focus());
    return h("button", { click, "aria-pressed": showsDiff === Boolean(view) }, label);
  };
  const steps = () => {
    if (isTrace(trace)) return timelineView(trace, findings, result.error_steps);
    return [
      cardsOf(findings).map(cardView),
      result.loosening && looseningView(result.loosening),
      hasTrace(result) && h("p.quiet", `The trace ${NO_TRACE[trace]}.`),
    ];
  };
  const opinion = report.judge?.cases.find((each) => each.id === result.id);
  return [
    h("div.title", badge(result.verdict), h("h2", result.id), h("button", { click: link }, "Copy link")),
    h(
      "ul.about",
      about.filter(Boolean).map((text) => h("li", text)),
    ),
    result.reproduce && copyable(rerun(result.reproduce), "Copy command"),
    result.runs && runsView(result),
    result.error !== undefined && h("p.banner.error.prose", longText(result.error)),
    overrideView(result),
    facts(result, RESULT_KEYS),
    h(
      "div.toolbar",
      h(
        "div.jumps",
        cardsOf(findings).map(jumpTo),
        result.findings_left_out && h("span.quiet", `and ${count(result.findings_left_out)} more in report.json`),
      ),
      hasDiff &&
        h(
          "div.switch",
          { role: "group", "aria-label": "View" },
          viewButton("Timeline", ""),
          viewButton("Diff against baseline", "diff"),
        ),
    ),
    h("h3.offscreen", showsDiff ? "Diff against baseline" : "Timeline"),
    showsDiff ? baselineView(result, trace, baseline) : steps(),
    opinion && [h("h3", "Advisory judge"), facts(opinion, ["id", "rubric_digest"])],
  ];
}
