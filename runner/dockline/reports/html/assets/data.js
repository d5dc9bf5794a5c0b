// The embedded report, and the address of each view of it.

const linesOf = (name) => document.getElementById(`data-${name}`).textContent.split("\n");
const { report, invariants, excerpts, noCategory } = JSON.parse(linesOf("head")[0]);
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
const isUnchecked = (result) => result.rules[0] === "unchecked";
const hasTrace = (result) => !result.loosening && !isUnchecked(result);
const traceLine = (result, kind) => storedTraces[kind][positions.get(keyOf(result.id))];

/** A trace, a word for why it was left out, or null. */
function traceOf(result, kind) {
  const line = traceLine(result, kind);
  // A number that JavaScript would round, such as a long id, keeps its digits.
  const exact = (_, value, context) =>
    Number.isInteger(value) && !Number.isSafeInteger(value) && JSON.rawJSON ? JSON.rawJSON(context.source) : value;
  return line ? JSON.parse(line, exact) : null;
}

const address = (state) => `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;

/** A link to share. That to a downloaded file has only its name, as the folder is the sender's own. */
function linkTo(state) {
  const page = location.protocol === "file:" ? location.pathname.split("/").at(-1) : location.href.split("#")[0];
  return page + address(state);
}

function caseLink(id, view, label = id) {
  return positions.has(keyOf(id)) ? h("a", { href: address({ case: keyOf(id), view }) }, label) : h("span", label);
}
