// The variant table with its plot, and pass^k.

const PLOT = { width: 640, height: 340, left: 72, right: 28, top: 24, bottom: 48 };
const SERIES = 6;
const FIGURES = [
  ["latency_ms", "Latency", milliseconds],
  ["cost_usd", "Cost", (usd) => `$${fixed(usd, 4)}`],
];

function meter(share) {
  const bar = h("span");
  bar.style.width = `${share * 100}%`;
  return h("span.meter", { "aria-hidden": true }, bar);
}

function tallyCell(tally, filters) {
  if (!tally?.total) return "–";
  const link = h("a", { href: address(filters) }, `${count(tally.passed)}/${count(tally.total)}`);
  return h(tally.passed < tally.total ? "td.short" : "td", meter(tally.passed / tally.total), link);
}

function variantTable(variants) {
  const row = (label, cellOf) => [label, ...variants.map(cellOf)];
  const tallyIn = (variant, name) => Object.hasOwn(variant.categories, name) && variant.categories[name];
  const rows = [
    row("All cases", (each) => tallyCell(each.cases, { variant: keyOf(each.name) })),
    ...Object.keys(report.categories).map((name) =>
      row(name, (each) => tallyCell(tallyIn(each, name), { variant: keyOf(each.name), category: keyOf(name) })),
    ),
  ];
  for (const [field, label, format] of FIGURES) {
    for (const name of ["p50", "p95", "max", "budget"]) {
      if (variants.every((each) => each[field]?.[name] === undefined)) continue;
      const cell = ({ [field]: spread }) =>
        spread?.[name] === undefined
          ? "–"
          : [format(spread[name]), spread[name] > spread.budget && h("span.tag.fail.over", "over")];
      rows.push(row(`${label} ${name}`, cell));
    }
  }
  return table("Variants", ["Passed", ...variants.map((each) => each.name)], rows, (cells) => cells);
}

/** Round ticks from zero to just past `most`. */
function ticksTo(most) {
  const rough = (most || 1) / 4;
  const unit = 10 ** Math.floor(Math.log10(rough));
  const step = unit * [1, 2, 5, 10].find((factor) => factor * unit >= rough);
  return Array.from({ length: Math.floor(most / step) + 2 }, (_, n) => n * step);
}

/** Cost against latency. If only one was measured, the other axis is the share of cases that passed. */
function variantPlot(variants) {
  const measured = FIGURES.filter(([field]) => variants.some((each) => each[field]?.max > 0));
  if (!measured.length) return h("p.quiet", "No latency or cost was measured, so there is no plot.");
  const passed = ({ cases }) => ({ p50: cases.passed / (cases.total || 1), p95: cases.passed / (cases.total || 1) });
  const { width, height, left, right, top, bottom } = PLOT;
  const [x, y] = [
    [left, width - right],
    [height - bottom, top],
  ].map(([from, to], n) => {
    const [field, label] = measured[n] ?? [null, "Passed"];
    const format = { latency_ms: duration, cost_usd: dollars }[field] ?? percent;
    const of = field ? (variant) => variant[field] : passed;
    const most = Math.max(...variants.map((each) => of(each)?.p95 ?? 0));
    // A budget far past every variant would press them all into one corner.
    const budgets = [...new Set(variants.map((each) => of(each)?.budget))].filter((budget) => budget <= 3 * most);
    const ticks = field ? ticksTo(Math.max(most, ...budgets)) : [0, 0.25, 0.5, 0.75, 1];
    return { label, format, of, budgets, ticks, from, to, at: (value) => from + ((to - from) * value) / ticks.at(-1) };
  });
  const text = (px, py, anchor, content, more = {}) =>
    svg("text", { x: px, y: py, "text-anchor": anchor, ...more }, escapeControls(content));
  const line = (kind, x1, y1, x2, y2) => svg("line", { class: kind, x1, y1, x2, y2 });
  const plotted = variants.filter((each) => x.of(each) && y.of(each));
  const series = (variant) => `series-${variants.indexOf(variant) % SERIES}`;
  const labels = [];
  const points = plotted.map((variant) => {
    const [[cx, cy], [ex, ey]] = ["p50", "p95"].map((name) => [x.at(x.of(variant)[name]), y.at(y.of(variant)[name])]);
    const said = `${variant.name}: ${x.format(x.of(variant).p50)}, ${y.format(y.of(variant).p50)}`;
    const isAtRight = cx > width * 0.75;
    let labelY = cy + 18;
    while (labels.some(([px, py]) => Math.abs(px - cx) < 80 && Math.abs(py - labelY) < 14)) labelY += 14;
    labels.push([cx, labelY]);
    return svg(
      "g",
      { class: `point ${series(variant)}` },
      svg("title", escapeControls(said)),
      line("reach", cx, cy, ex, ey),
      svg("circle", { class: "tail", cx: ex, cy: ey, r: 3.5 }),
      svg("circle", { cx, cy, r: 6 }),
      text(cx + (isAtRight ? -10 : 10), labelY, isAtRight ? "end" : "start", clip(variant.name, 24)),
    );
  });
  const plot = svg(
    "svg",
    {
      viewBox: `0 0 ${width} ${height}`,
      role: "img",
      "aria-label": `${y.label} against ${x.label.toLowerCase()}, for each variant in the table`,
    },
    x.ticks.map((tick) => [
      line("grid", x.at(tick), y.from, x.at(tick), y.to),
      text(x.at(tick), y.from + 18, "middle", x.format(tick)),
    ]),
    y.ticks.map((tick) => [
      line("grid", x.from, y.at(tick), x.to, y.at(tick)),
      text(x.from - 8, y.at(tick) + 4, "end", y.format(tick)),
    ]),
    x.budgets.map((budget) => [
      line("budget", x.at(budget), y.from, x.at(budget), y.to),
      text(x.at(budget) - 6, y.to + 14, "end", "budget"),
    ]),
    y.budgets.map((budget) => [
      line("budget", x.from, y.at(budget), x.to, y.at(budget)),
      text(x.from + 6, y.at(budget) - 6, "start", "budget"),
    ]),
    text((x.from + x.to) / 2, height - 6, "middle", x.label, { class: "axis" }),
    text(8, 12, "start", y.label, { class: "axis" }),
    points,
  );
  const legend = plotted.map((variant) => h(`span.legend.${series(variant)}`, variant.name));
  return h(
    "figure.plot",
    plot,
    h("figcaption", legend, h("span.quiet", "For one run of a case: ● median, ○ 95th percentile.")),
  );
}

function reliabilityTable(figures) {
  const k = figures[0].pass_k.length;
  const ks = Array.from({ length: k }, (_, n) => n + 1).filter((n) => n <= 5 || n === k);
  const cells = ({ variant, pass_k, low, high, flaky }) => [
    variant ?? "All cases",
    ...ks.map((n) => [meter(pass_k[n - 1]), percent(pass_k[n - 1], 1)]),
    `${percent(low, 1)} to ${percent(high, 1)}`,
    someCases(flaky) ?? "none",
  ];
  return table(
    "Repeats",
    ["Variant", ...ks.map((n) => `pass^${n}`), `95% interval of pass^${k}`, "Flaky"],
    figures,
    cells,
  );
}

function someCases(ids) {
  const links = (some) => some.map((id, n) => [n > 0 && ", ", caseLink(id)]);
  if (ids.length > 2) return folded(several(ids.length, "case"), () => links(ids));
  return ids.length ? links(ids) : null;
}

function variantsPage() {
  const { variants, reliability } = report;
  return [
    variants.length > 0 && [
      h("h2", "Variants"),
      h("div.columns", h("div", variantTable(variants)), variantPlot(variants)),
    ],
    reliability.length > 0 && [
      h("h2", "Repeats"),
      h("p.quiet", "pass^k is the chance that k runs of a case all pass."),
      reliabilityTable(reliability),
    ],
  ];
}
