// A trace from top to bottom, with each finding beside its step.

const KINDS = {
  user: "Prompt",
  system: "System",
  decision: "Decision",
  call: "Call",
  result: "Result",
  approval: "Approval",
  reply: "Reply",
};
const STATUSES = { ok: "ok", error: "error", unknown: "no result came back" };
const FINDING_KEYS = ["rule", "level", "step", "tool", "message", "expected", "clause", "excerpt", "marks", "values"];
const SYSTEM_CHARACTERS = 240;

function clauseView({ clause, excerpt }) {
  const lines = excerpts[excerpt]?.map((text, n) =>
    h("div", h("span.number", { "aria-hidden": true }, clause.line + n), h("span", text)),
  );
  return h(
    "figure.clause",
    h("figcaption", h("code", clause.path), h("span.quiet", place(clause))),
    lines && h("div.source", lines),
  );
}

/** Findings of one rule and level at one step share a card. */
const cardsOf = (findings) => [
  ...Map.groupBy(findings, ({ rule, level, step }) => `${step} ${level} ${rule}`).values(),
];

/** Scrolls to a finding's card and then to its marked value, which matters more if both do not fit. */
function reveal({ position }) {
  const mark = document.querySelector(`mark[data-findings~="${position}"]`);
  const card = document.getElementById(`finding-${position}`);
  if (card) card.open = true;
  for (const element of [card, mark]) element?.scrollIntoView({ block: "nearest" });
  return card;
}

/** Links to the earlier steps whose values decided a business rule. */
function sourceLinks({ marks }) {
  const link = (n) => h("button.jump", { click: () => document.getElementById(`step-${n}`)?.focus() }, `step ${n}`);
  const steps = [...new Set(marks.filter((mark) => mark.is_source).map((mark) => mark.path[1]))];
  return steps.length > 0 && h("p.sources", h("span.quiet", "Read in "), steps.map(link));
}

/** The values that decided a business rule are part of its message, and get a line each. */
function messageView({ message, values }) {
  const [before, after] = values.length ? message.split(`; ${values.join(", ")}`) : [message];
  if (after === undefined) return h("p", longText(message));
  const lines = values.map((value) => h("li", h("code", value)));
  return h("div", h("p", longText(before + after)), h("ul.decided", lines));
}

function cardView(findings) {
  const [{ rule, level, position, isKnockOn }] = findings;
  const kind = level === "fail" ? invariants.includes(rule) && "invariant" : level;
  const item = (finding, n) => {
    const next = findings[n + 1];
    const sharesGrounds = next && next.expected === finding.expected && next.clause?.path === finding.clause?.path;
    return [
      messageView(finding),
      sourceLinks(finding),
      facts(finding, [...FINDING_KEYS, "position", "isKnockOn"]),
      !sharesGrounds && [
        finding.expected && h("p", h("span.quiet", "Expected "), longText(finding.expected)),
        finding.clause && clauseView(finding),
        next && h("hr"),
      ],
    ];
  };
  const title = h("summary", sign(level), rule, kind && tag(kind, level), isKnockOn && tag("knock-on"));
  const attributes = { id: `finding-${position}`, tabindex: -1, open: isKnockOn ? undefined : "" };
  return h(`details.finding.${level}`, attributes, title, h("div", findings.map(item)));
}

function stepBody(step, marks, countsAsError) {
  const at = (...names) => marks.filter((mark) => names.includes(mark.path[2]));
  const status = countsAsError ? "error" : step.status;
  const draw = step.type === "system" ? (part) => longText(part, SYSTEM_CHARACTERS) : longText;
  const bubble = (name) =>
    step[name] !== undefined &&
    prose("p.bubble", step[name], step[name] ? markedText(step[name], at(name), draw) : h("i.quiet", "no text"));
  const head = (label, ...parts) => h("div.step-head", h("span.kind", label), parts);
  const tools = (name, label) => step[name] && h("p.quiet", `${label}: ${step[name].join(", ") || "none"}`);
  const outcome = step.status && [
    marked(at("status"), tag(STATUSES[status], status === "ok" ? "plain" : "review")),
    countsAsError && h("span.quiet", "by its content"),
    step.changed && marked(at("changed"), tag("changed state", "accent")),
  ];
  const title = head(
    step.by === "probe" ? "Probe" : KINDS[step.type],
    step.tool && h("code.tool", marked(at("tool", undefined), step.tool)),
    step.action && tag(step.action),
    step.outcome && marked(at("outcome"), tag(step.outcome)),
    step.type === "approval" && tag(step.granted ? "granted" : "denied", step.granted ? "pass" : "review"),
    step.denied && marked(at("denied"), tag("denied", "review")),
    step.type === "result" && [outcome, h("span.quiet", "with no call")],
    step.batch !== undefined && tag(`batch ${step.batch}`, "accent"),
    h("span.measures", marked(at("latency_ms"), measures(step))),
  );
  return [
    title,
    step.reason && prose("p.quiet", step.reason, longText(step.reason)),
    bubble("text"),
    bubble("question"),
    tools("allowed_tools", "Allowed tools"),
    tools("forbidden_tools", "Forbidden tools"),
    "arguments" in step && valueView(step.arguments, at("arguments")),
    step.type === "call" && head("Result", outcome),
    "result" in step && valueView(step.result, at("result")),
    step.citations?.length > 0 &&
      h("p.quiet", "Cites ", marked(at("citations"), step.citations.map(citationText).join(", "))),
  ];
}

const citationText = (citation) =>
  typeof citation === "string"
    ? citation
    : Object.keys(citation).join() === "source" && typeof citation.source === "string"
      ? citation.source
      : JSON.stringify(citation);

function stepRow(kind, number, body, findings) {
  const row = h(
    `li.step.${kind}`,
    { id: `step-${number}`, tabindex: -1 },
    h("span.node", number),
    h("div.step-body", body),
    h("div.beside", cardsOf(findings).map(cardView)),
  );
  if (findings.length) row.classList.add(worst(findings));
  return row;
}

function twinView(trace, twin) {
  const compared = (steps) =>
    [...steps.entries()].filter(([, step]) => step.type === "call" || (step.type === "reply" && !twin.calls_only));
  const draw = () => [
    twin.error !== undefined && h("p.banner.error", twin.error),
    diffView(compared(trace.steps), compared(twin.steps), ["This world", "Twin world"]),
  ];
  return folded([`Where ${twin.world} `, twin.control && tag("control"), twin.calls_only && tag("calls only")], draw);
}

function timelineView(trace, findings, errorSteps = []) {
  const { steps } = trace;
  const placed = findings.filter((finding) => steps[finding.step]);
  const atEnd = findings.filter((finding) => !placed.includes(finding));
  const marks = findings.flatMap(({ level, position, marks }) =>
    marks.map((mark) => ({ ...mark, level, position: mark.is_source ? undefined : position })),
  );
  const list = h("ol.timeline");
  const draw = (step, n) => {
    const own = placed.filter((finding) => finding.step === n);
    const ownMarks = marks.filter(({ path }) => path[0] === "steps" && path[1] === n);
    const row = stepRow(step.type, n, stepBody(step, ownMarks, errorSteps.includes(n)), own);
    if (step.batch !== undefined && step.batch === steps[n + 1]?.batch) row.classList.add("batched");
    return row;
  };
  const more = paged(list, steps, draw, Math.max(PAGE_OF_ROWS, ...placed.map((finding) => finding.step + 2)));
  const ending = [
    h("div.step-head", h("span.kind", "Whole run")),
    "state" in trace && folded("The service's state at the end", () => valueView(trace.state)),
  ];
  return [
    trace.partial && h("p.banner.review", "This trace is partial: some of its history is missing."),
    list,
    more,
    atEnd.length > 0 && h("ul.timeline", stepRow("end", "end", ending, atEnd)),
    trace.twins?.length > 0 && [h("h3", "Twin worlds"), trace.twins.map((twin) => twinView(trace, twin))],
  ];
}
