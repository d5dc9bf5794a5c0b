// Building blocks. Report text enters the page only through `fill` and `populate`, never as markup.

const SIGNS = { fail: "✕", error: "!", review: "?", warn: "△", pass: "✓" };
const PAGE_OF_ROWS = 200;

const isRecord = (value) => Boolean(value) && Object.getPrototypeOf(value) === Object.prototype;

function fill(element, ...children) {
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) element.append(child);
    else if (child || child === 0) for (const part of partsOf(String(child)).filter(Boolean)) element.append(part);
  }
  return element;
}

function populate(element, children) {
  if (isRecord(children[0])) {
    for (const [name, value] of Object.entries(children.shift())) {
      if (typeof value === "function") element.addEventListener(name, value);
      else if (value !== undefined) element.setAttribute(name, escapeControls(String(value)));
    }
  }
  return fill(element, children);
}

/** h("a.quiet", {href, click}, ...children) */
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  return populate(element, children);
}

const svg = (tag, ...children) => populate(document.createElementNS("http://www.w3.org/2000/svg", tag), children);
const show = (element, ...children) => (element.replaceChildren(), fill(element, children));
const place = ({ file, line }) => [file, line].filter(Boolean).join(":");
const sign = (level) => h(`span.sign.${level}`, { "aria-hidden": true }, SIGNS[level]);
const badge = (level, label = level) => h(`span.badge.${level}`, sign(level), label);
const tag = (label, level = "plain") => h(`span.tag.${level}`, label);
const prose = (selector, text, content) => h(`${selector}.prose`, { dir: directionOf(text) }, content);

let statusTimer;
function announce(text) {
  const status = show(document.getElementById("status"), text);
  clearTimeout(statusTimer);
  statusTimer = setTimeout(() => show(status), 3000);
}

async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
  } catch {
    // A page from plain HTTP, or in a frame, has no Clipboard API.
    const focused = document.activeElement;
    const field = h("textarea.offscreen");
    field.value = text;
    document.body.append(field);
    field.select();
    const copied = document.execCommand("copy");
    field.remove();
    focused.focus();
    if (!copied) return announce("The browser refused to copy; select the text instead");
  }
  announce("Copied");
}

/** A command with a copy button. It copies the text as shown, so no hidden character reaches a terminal. */
function copyable(text, label) {
  return h("div.command", h("code", text), h("button", { click: () => copy(escapeControls(text)) }, label));
}

/** A command that reproduces a result. It gets a folder of its own, or its report would replace this one. */
const rerun = (command) => `${command} --out dockline-out/rerun`;

/** Fills `holder` a page at a time. Returns the button for the next page, which is hidden after the last. */
function paged(holder, items, draw, first = PAGE_OF_ROWS) {
  let shown = 0;
  const more = h("button.more", { click: () => next(PAGE_OF_ROWS) });
  function next(size) {
    fill(
      holder,
      items.slice(shown, shown + size).map((item, n) => draw(item, shown + n)),
    );
    shown += size;
    more.hidden = shown >= items.length;
    show(more, !more.hidden && `Show more (${count(items.length - shown)} left)`);
  }
  next(first);
  return more;
}

/** A paged table. The first cell of each row is its heading, and any other may be a `td` element. */
function table(label, headings, items, cellsOf, kind = "plain") {
  const body = h("tbody");
  const cell = (content) => (content instanceof HTMLTableCellElement ? content : h("td", content));
  const more = paged(body, items, (item) => {
    const [name, ...cells] = cellsOf(item);
    return h("tr", h("th", { scope: "row" }, name), cells.map(cell));
  });
  const head = h(
    "thead",
    h(
      "tr",
      headings.map((heading) => h("th", { scope: "col" }, h("span", heading))),
    ),
  );
  const frame = { role: "region", "aria-label": label, tabindex: 0 };
  return [h("div.sheet", frame, h(`table.${kind}`, head, body)), more.hidden ? null : more];
}

/** A collapsed section, whose content is drawn when it is first opened. */
function folded(summary, draw, open = false) {
  const details = h("details", h("summary", summary));
  const complete = () => details.children.length === 1 && fill(details, draw());
  details.addEventListener("toggle", complete);
  details.open = open;
  if (open) complete();
  return details;
}
