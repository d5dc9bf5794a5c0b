// Two traces side by side. Steps are paired first, then the lines of each pair. Time and cost are not compared.

const MOST_CELLS = 2_000_000;
const WORDS = /([\p{L}\p{N}]+(?:[-._][\p{L}\p{N}]+)*)/u;

/** Pairs of positions, with null for one side of an item that only the other has. */
function align(left, right) {
  const pairs = [];
  let i = 0;
  let j = 0;
  while (i < left.length && left[i] === right[j]) pairs.push([i++, j++]);
  const [start, width] = [i, right.length - j + 1];
  const isSmall = (left.length - start + 1) * width <= MOST_CELLS;
  const shared = new Uint32Array(isSmall ? (left.length - start + 1) * width : 0);
  const after = (a, b) => shared[(a - start) * width + b - start];
  for (let a = left.length - 1; isSmall && a >= start; a--) {
    for (let b = right.length - 1; b >= start; b--) {
      const best = left[a] === right[b] ? after(a + 1, b + 1) + 1 : Math.max(after(a + 1, b), after(a, b + 1));
      shared[(a - start) * width + b - start] = best;
    }
  }
  while (i < left.length && j < right.length) {
    if (!isSmall || left[i] === right[j] || after(i + 1, j + 1) === after(i, j)) pairs.push([i++, j++]);
    else pairs.push(after(i + 1, j) >= after(i, j + 1) ? [i++, null] : [null, j++]);
  }
  while (i < left.length) pairs.push([i++, null]);
  while (j < right.length) pairs.push([null, j++]);
  return pairs;
}

function stepTitle(step) {
  const kind = step.by === "probe" ? "probe" : step.type;
  const answer = step.type === "approval" && (step.granted ? "granted" : "denied");
  return [kind, step.tool, step.action, step.outcome, answer].filter(Boolean).join(" ");
}

const sortedKeys = (_, value) =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

function stepLines(step) {
  const json = (value) => linesOfTree(treeOf(JSON.stringify(value, sortedKeys)), 0).map(plainLine);
  return [
    (step.text ?? step.reason)?.split("\n"),
    "arguments" in step ? json(step.arguments) : undefined,
    step.status && `→ ${step.status}${step.changed ? ", changed state" : ""}`,
    "result" in step ? json(step.result) : undefined,
    step.citations?.map((citation) => `cites ${JSON.stringify(citation, sortedKeys)}`),
  ]
    .flat()
    .filter((line) => line !== undefined);
}

/** `text`, with the words that `other` lacks inside `element`. */
function changedWords(text, other, element) {
  const [ours, theirs] = [text, other].map((line) => line.split(WORDS));
  const runs = [];
  for (const [i, j] of align(ours, theirs).filter(([position]) => position !== null)) {
    const differs = ours[i] !== theirs[j];
    if (runs.at(-1)?.differs === differs) runs.at(-1).text += ours[i];
    else runs.push({ differs, text: ours[i] });
  }
  return runs.map((run) => (run.differs && run.text ? h(element, longText(run.text)) : longText(run.text)));
}

function drawDiffRow({ sides, steps }) {
  const cells = sides.map((text, side) => {
    if (text === undefined) return [h("td.gutter"), h("td.absent")];
    const [other, kind, element] = [sides[1 - side], side ? "added" : "removed", side ? "ins" : "del"];
    const number = steps ? steps[side] : "";
    if (text === other) return [h("td.gutter", number), h("td", longText(text))];
    const content = other === undefined ? h(`${element}.whole`, longText(text)) : changedWords(text, other, element);
    return [h(`td.gutter.${kind}`, number, side ? "+" : "−"), h(`td.${kind}`, content)];
  });
  return h(steps ? "tr.step-title" : "tr", cells);
}

/** `before` and `after` hold `[number, step]` pairs. */
function diffView(before, after, names) {
  const rows = [];
  const kinds = (steps) => steps.map(([, step]) => `${step.type} ${step.tool}`);
  for (const [i, j] of align(kinds(before), kinds(after))) {
    const pair = [before[i], after[j]];
    rows.push({ sides: pair.map((each) => each && stepTitle(each[1])), steps: pair.map((each) => each?.[0]) });
    const [left, right] = pair.map((each) => (each ? stepLines(each[1]) : []));
    for (const [a, b] of align(left, right)) rows.push({ sides: [left[a], right[b]] });
  }
  const wanted = rows.map((_, n) => n < FIRST_LINES);
  const differing = rows.flatMap(({ sides }, n) => (sides[0] === sides[1] ? [] : n));
  for (const n of differing.slice(0, 1000)) wanted.fill(true, Math.max(n - CONTEXT_LINES, 0), n + CONTEXT_LINES + 1);
  const body = withGaps(rows, wanted, drawDiffRow, (button) => h("tr", h("td", { colspan: 4 }, button)));
  return [
    !differing.length && h("p.quiet", "The steps are the same."),
    h(
      "table.diff",
      h(
        "colgroup",
        names.map(() => [h("col.gutter"), h("col")]),
      ),
      h(
        "thead",
        h(
          "tr",
          names.map((name) => h("th", { colspan: 2, scope: "col" }, name)),
        ),
      ),
      h("tbody", body),
    ),
  ];
}
