// Two traces side by side. Steps are paired first, then the lines of each pair. Time and cost are not compared.

const MOST_CELLS = 2_000_000;
const WORDS = /([\p{L}\p{M}\p{N}]+(?:[-._\u200c\u200d][\p{L}\p{M}\p{N}]+)*)/u;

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
  return [kind, step.tool, step.action, step.outcome, answer, step.denied && "denied"].filter(Boolean).join(" ");
}

const sortedKeys = (_, value) =>
  isRecord(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;

function stepLines(step) {
  const json = (value) => linesOfTree(treeOf(JSON.stringify(value, sortedKeys)), 0).map(plainLine);
  return [
    (step.text ?? step.reason ?? step.question)?.split("\n"),
    "arguments" in step ? json(step.arguments) : undefined,
    // The recorded "ok" may be an error to the policy.
    step.status && `→ ${step.status === "ok" ? "result" : step.status}${step.changed ? ", changed state" : ""}`,
    "result" in step ? json(step.result) : undefined,
    step.citations?.map((citation) => `cites ${JSON.stringify(citation, sortedKeys)}`),
  ]
    .flat()
    .filter((line) => line !== undefined);
}

/** `text`, with the words that `other` lacks inside `element`. */
function changedWords(text, other, element) {
  const [parts, otherParts] = [text, other].map((line) => line.split(QUOTED).map((part) => part.split(WORDS)));
  const [ours, theirs] = [parts.flat(), otherParts.flat()];
  const kept = new Set(align(ours, theirs).flatMap(([i, j]) => (ours[i] === theirs[j] ? i : [])));
  let position = 0;
  return parts.map((words, n) => {
    const runs = [];
    for (const word of words) {
      const differs = !kept.has(position++);
      if (runs.at(-1)?.differs === differs) runs.at(-1).text += word;
      else runs.push({ differs, text: word });
    }
    const drawn = runs.map((run) => (run.differs && run.text ? h(element, longText(run.text)) : longText(run.text)));
    return n % 2 ? isolated(words.join("").slice(1, -1), drawn) : drawn;
  });
}

function drawDiffRow({ sides, steps }) {
  // A carriage return at the end of a line is shown only where it is a difference.
  if (sides.every((text) => text?.endsWith("\r") ?? true)) sides = sides.map((text) => text?.slice(0, -1));
  const cells = sides.map((text, side) => {
    if (text === undefined) return [h("td.gutter"), h("td.absent")];
    const [other, kind, element] = [sides[1 - side], side ? "added" : "removed", side ? "ins" : "del"];
    const number = steps ? steps[side] : "";
    if (text === other) return [h("td.gutter", number), prose("td", text, longText(text))];
    const content = other === undefined ? h(`${element}.whole`, longText(text)) : changedWords(text, other, element);
    return [h(`td.gutter.${kind}`, number, side ? "+" : "−"), prose(`td.${kind}`, text, content)];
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
