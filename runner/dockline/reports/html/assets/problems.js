// The root causes, above the list. Choosing one lists its cases.

const PROBLEM_STATES = { fail: "failed", error: "in error", review: "to review" };

const problemOf = new Map(report.problems.flatMap((problem, n) => problem.results.map((id) => [id, n])));

/** A problem's number in the address and in the console, as a list for `FILTERS`. */
const problemNumbers = (result) => (problemOf.has(result.id) ? [String(problemOf.get(result.id) + 1)] : []);

function problemTitle({ rule, requirement, tool }) {
  return [h("b", rule, requirement && ` ${requirement}`), tool && [" in ", h("code", tool)]];
}

function problemButton(problem, n) {
  const value = String(n + 1);
  const click = () => go({ ...NO_FILTERS, problem: state.problem === value ? "" : value, case: "" });
  const knockOn = Object.keys(problem.knock_on).join(", ");
  return h(
    `button.problem.${problem.verdict}`,
    { click, value },
    sign(problem.verdict),
    h("span.root", problemTitle(problem)),
    h("span.example", { title: problem.message }, problem.message),
    h("span.quiet.knock-on", { title: knockOn }, knockOn && `knock-on: ${knockOn}`),
    tag(`${count(problem.count)} ${PROBLEM_STATES[problem.verdict]}`, problem.verdict),
  );
}

function problemsPanel() {
  const buttons = report.problems.map(problemButton);
  const title = h("summary", several(buttons.length, "problem"));
  const element = buttons.length > 0 && h("details.problems", { open: "" }, title, h("div", buttons));
  const update = () => buttons.forEach((button) => button.setAttribute("aria-pressed", button.value === state.problem));
  return { element, update };
}

/** A report holds the ids of only so many results of one problem. */
function problemNote() {
  const problem = report.problems[state.problem - 1];
  const note = problem && `Only the first ${count(problem.results.length)} of this problem's cases can be listed.`;
  return problem?.count > problem?.results.length && h("p.banner.review", note);
}
