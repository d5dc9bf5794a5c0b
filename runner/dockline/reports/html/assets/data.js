// The embedded report, and the address of each view of it.

const linesOf = (name) => document.getElementById(`data-${name}`).textContent.split("\n");
const { report, invariants, excerpts } = JSON.parse(linesOf("head")[0]);
const storedTraces = { traces: linesOf("traces"), baseline: linesOf("baseline") };
const changes = new Map(report.comparison?.changes.map((change) => [change.id, change]));
const results = linesOf("results")
  .filter(Boolean)
  .map((line) => JSON.parse(line));
const VERDICTS = ["fail", "error", "review", "pass"];

/** A name as it appears in the URL. It is JSON-escaped, because a URL cannot hold a lone surrogate. */
const keyOf = (name) => JSON.stringify(name).slice(1, -1);
const positions = new Map(results.map((result, position) => [keyOf(result.id), position]));
const isFlaky = ({ runs = [] }) => new Set(runs.map((run) => run.verdict === "pass")).size > 1;

/** A trace, a word for why it was left out, or null. */
function traceOf(result, kind) {
  const line = storedTraces[kind][positions.get(keyOf(result.id))];
  // A number that JavaScript would round, such as a long id, keeps its digits.
  const exact = (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && JSON.rawJSON ? JSON.rawJSON(context.source) : value;
  return line ? JSON.parse(line, exact) : null;
}

const address = (state) => `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;

function caseLink(id, view) {
  return positions.has(keyOf(id)) ? h("a", { href: address({ case: keyOf(id), view }) }, id) : h("span", id);
}
