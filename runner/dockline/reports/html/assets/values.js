// Values as indented JSON, with the evidence marked. It works on JSON's text, which keeps repeated keys and long numbers.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]|[^\s"[\]{},:]+/g;
const INLINE_WIDTH = 56;
const FIRST_LINES = 30;
const CONTEXT_LINES = 4;
const FIRST_CHARACTERS = 2000;
const DEEPEST = 200;

function isJsonText(text) {
  try {
    return /^\s*[[{"]/.test(text) && JSON.parse(text) !== undefined;
  } catch {
    return false;
  }
}

/** A node is `{text}`, `{literal}` or `{open, members}`. A string that is JSON text is parsed, and counts in `wrapped`. */
function treeOf(json, depth = 0) {
  const tokens = json.match(TOKEN);
  let next = 0;
  function read(level) {
    const token = tokens[next++];
    if (token[0] === '"') {
      const text = JSON.parse(token);
      const inner = isJsonText(text) && treeOf(text, level);
      return inner ? { ...inner, wrapped: (inner.wrapped ?? 0) + 1 } : { text };
    }
    if (token !== "{" && token !== "[") return { literal: token };
    if (level > DEEPEST) {
      for (let open = 1; open; next++) open += "[{".includes(tokens[next]) - "]}".includes(tokens[next]);
      return { literal: "… (nested too deeply to show)" };
    }
    const members = [];
    while (!"]}".includes(tokens[next])) {
      const key = token === "{" ? JSON.parse(tokens[next++]) : members.length;
      members.push({ key, ...read(level + 1) });
    }
    next++;
    return { open: token, members };
  }
  return read(depth);
}

/** Puts a mark on the deepest part of `path` that exists. */
function markPath(node, path, mark) {
  const inside = path.length ? (node.members ?? []).filter((member) => member.key === path[0]) : [];
  // The rules read a repeated key as a list of its values.
  if (inside.length > 1 && inside[path[1]]) markPath(inside[path[1]], path.slice(2), mark);
  else if (inside.length) inside.forEach((member) => markPath(member, path.slice(1), mark));
  else (node.marks ??= []).push(mark);
}

const worst = (findings) => ["fail", "review", "warn"].find((level) => findings.some((each) => each.level === level));

/** A mark has its finding's `level` and `position`, by which `reveal` finds it. */
function marked(marks, content) {
  if (!marks?.length) return content;
  return h(`mark.${worst(marks)}`, { "data-findings": marks.map((mark) => mark.position).join(" ") }, content);
}

/** Marks the words that the marks spell, or else the whole text. */
function markedText(text, marks = [], draw = longText) {
  const words = [...new Set(marks.flatMap((mark) => mark.spellings ?? []))].sort((a, b) => b.length - a.length);
  const choices = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  const pattern = words.length > 0 && new RegExp(`(?<![a-z0-9][-._]?)(${choices})(?![-._]?[a-z0-9])`, "i");
  if (!pattern || !pattern.test(text)) return marked(marks, draw(text));
  const marksOf = (part) => {
    const own = marks.filter(
      (mark) => mark.spellings?.some((word) => word.toLowerCase() === part.toLowerCase()) ?? true,
    );
    return own.length ? own : marks;
  };
  return splitAt(text, pattern, (part) => marked(marksOf(part), draw(part)), draw);
}

function longText(text, most = FIRST_CHARACTERS) {
  if (text.length <= most) return text;
  const holder = h("span");
  const more = h("button.more", { click: () => show(holder, text) }, `${count(text.length - most)} more characters`);
  return fill(holder, text.slice(0, most), more);
}

const closerOf = (node) => (node.open === "{" ? "}" : "]");
const labelOf = ({ key, wrapped = 0 }) =>
  (typeof key === "string" ? `${JSON.stringify(key)}: ` : "") + "(JSON text) ".repeat(wrapped);
const leafText = (node) => node.literal ?? (node.open ? node.open + closerOf(node) : JSON.stringify(node.text));

/** Lays a tree out as lines. Each has its `leaves` between `opening` and `closing`. */
function linesOfTree(node, width = INLINE_WIDTH, depth = 0, comma = "", around = [], lines = []) {
  const line = (parts) => lines.push({ depth, around, label: "", opening: "", leaves: [], closing: comma, ...parts });
  const { members = [] } = node;
  if (!members.length) {
    line({ leaves: [node] });
    return lines;
  }
  around = node.marks ? [...around, ...node.marks] : around;
  const start = { label: labelOf(node), opening: node.open, starts: Boolean(node.marks) };
  const size = (member) => (member.members?.length ? Infinity : labelOf(member).length + leafText(member).length + 2);
  if (members.reduce((sum, member) => sum + size(member), 0) <= width) {
    line({ ...start, leaves: members, closing: closerOf(node) + comma });
  } else {
    line({ ...start, closing: "" });
    members.forEach((member, n) =>
      linesOfTree(member, width, depth + 1, n + 1 < members.length ? "," : "", around, lines),
    );
    line({ closing: closerOf(node) + comma });
  }
  return lines;
}

function plainLine({ depth, label, opening, leaves, closing }) {
  return (
    "  ".repeat(depth) + label + opening + leaves.map((leaf) => labelOf(leaf) + leafText(leaf)).join(", ") + closing
  );
}

function leafView(leaf) {
  if (leaf.text === undefined) return h("span.literal", marked(leaf.marks, leafText(leaf)));
  const escaped = (part) => longText(JSON.stringify(part).slice(1, -1));
  return h("span.string", '"', isolated(leaf.text, markedText(leaf.text, leaf.marks, escaped)), '"');
}

function drawLine({ depth, label, opening, leaves, closing, around }) {
  const drawLeaf = (leaf, n) => [n > 0 && ", ", h("span.key", labelOf(leaf)), leafView(leaf)];
  const line = h("div.line", marked(around, [h("span.key", label), opening, leaves.map(drawLeaf), closing]));
  line.style.marginLeft = `${Math.min(depth, 20) * 2}ch`;
  return line;
}

/** Shows a value, or only the start and evidence of a long one. A mark's path leads through a step into it. */
function valueView(value, marks = []) {
  const { wrapped, ...tree } = treeOf(JSON.stringify(value ?? null));
  marks.forEach((mark) => markPath(tree, mark.path.slice(3), mark));
  if (tree.text !== undefined) return prose("div.value", tree.text, markedText(tree.text || '""', tree.marks));
  const lines = linesOfTree(tree);
  const wanted = lines.map((_, n) => n < FIRST_LINES);
  lines.forEach((line, n) => {
    const isEvidence = line.starts || line.leaves.some((leaf) => leaf.marks);
    if (isEvidence) wanted.fill(true, Math.max(n - CONTEXT_LINES, 0), n + CONTEXT_LINES + 1);
  });
  const note = wrapped && h("span.wrapped", "JSON text");
  return h(
    "div.value",
    note,
    withGaps(lines, wanted, drawLine, (button) => h("div", button)),
  );
}

/** The wanted lines, with a button in place of each run of others. */
function withGaps(lines, wanted, draw, holding) {
  function gap(start, end) {
    function open() {
      const stop = Math.min(start + 10 * PAGE_OF_ROWS, end);
      const drawn = lines.slice(start, stop).map(draw);
      holder.replaceWith(...drawn, ...(stop < end ? [gap(stop, end)] : []));
      drawn[0].tabIndex = -1;
      drawn[0].focus({ preventScroll: true });
    }
    const holder = holding(h("button.more", { click: open }, `${count(end - start)} more lines`));
    return holder;
  }
  const parts = [];
  for (let start = 0, end; start < lines.length; start = end) {
    end = wanted.indexOf(!wanted[start], start);
    if (end < 0) end = lines.length;
    parts.push(wanted[start] || end - start < 4 ? lines.slice(start, end).map(draw) : gap(start, end));
  }
  return parts;
}
