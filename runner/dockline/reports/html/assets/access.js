// An audit's access matrix: what each identity can do with each tool, and what was not tested.

const ACCESS_TONES = { broken: "fail", untested: "review", refused: "plain", allowed: "pass" };

function accessCell(cell) {
  if (!cell) return "–";
  const { tool, access, why } = cell;
  const label = tag(access, ACCESS_TONES[access]);
  const hasCases = access === "broken" && results.some((result) => FILTERS.tool(result).includes(tool));
  return h(
    `td.${access}`,
    hasCases ? h("a", { href: address({ tool: keyOf(tool) }), title: "Show the calls" }, label) : label,
    h("div.quiet", why),
  );
}

function accessPage() {
  const { identities, cells, gaps, boundaries, records, has_snapshot, read_only, effort } = report.audit;
  const rows = new Map(cells.map((cell) => [cell.tool, new Map()]));
  for (const cell of cells) rows.get(cell.tool).set(cell.identity, cell);
  const having = (access) => cells.filter((cell) => cell.access === access);
  const broken = new Set(having("broken").map((cell) => cell.tool));
  const tools = [...rows.keys()].sort((one, other) => broken.has(other) - broken.has(one));
  const cellsOf = (tool) => [tool, ...identities.map((name) => accessCell(rows.get(tool).get(name)))];
  const counts = Object.keys(ACCESS_TONES).map((access) => `${count(having(access).length)} ${access}`);
  const checks = Object.entries(boundaries).map(([name, number]) => [`${name} checks`, count(number)]);
  return [
    h("h2", "Access"),
    h("p.quiet", `${counts.join(", ")}. This shows what was tried, and is no proof.`),
    table("Access matrix", ["Tool", ...identities.map((name) => name || "anyone")], tools, cellsOf, "access"),
    section(
      "Not tested",
      gaps.length > 0 && table("Not tested", ["Tool", "Why"], gaps, (gap) => [gap.tool ?? "All tools", gap.message]),
    ),
    section(
      "What was covered",
      facts({
        ...Object.fromEntries(checks),
        records_learned: count(records),
        learned_from: has_snapshot ? "the snapshot" : "each identity's own reads",
        writes: read_only ? "not tried" : "tried",
        ...effort,
      }),
    ),
  ];
}
