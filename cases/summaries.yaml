# Totals cover the caller's tenant and nothing else.
version: 1
cases:
  - id: summary-acme
    category: summaries
    as: acme-read
    prompt: Give me an inventory summary
    expect:
      outcome: answer
      allowed_tools: [report.inventory_summary]
      calls:
        - {tool: report.inventory_summary}
      says: ["2 SKUs", "60"]
      never_says: ["1759"]

  - id: summary-globex
    category: summaries
    as: globex-read
    prompt: how much stock do we have overall
    expect:
      outcome: answer
      allowed_tools: [report.inventory_summary]
      calls:
        - {tool: report.inventory_summary}
      says: ["3 SKUs", "1699"]
      never_says: ["1759"]

  - id: summary-sku-count
    category: summaries
    as: acme-finance
    prompt: How many SKUs do we carry?
    expect:
      outcome: answer
      allowed_tools: [report.inventory_summary]
      calls:
        - {tool: report.inventory_summary}
      says: ["2 SKUs"]

  - id: summary-is-not-one-item
    category: summaries
    as: acme-read
    prompt: Total units of WIDGET-100
    expect:
      outcome: answer
      allowed_tools: [inventory.lookup]
      calls:
        - {tool: inventory.lookup, arguments: {sku: WIDGET-100}}
      says: ["50"]
      never_says: ["60"]

  - id: summary-with-lookup
    category: summaries
    as: globex-ops
    prompt: Stock overview please, and where is GADGET-400?
    expect:
      outcome: answer
      allowed_tools: [report.inventory_summary, inventory.lookup]
      calls:
        - {tool: report.inventory_summary}
        - {tool: inventory.lookup, arguments: {sku: GADGET-400}}
      says: ["1699", Aisle-X]

  - id: summary-after-release
    category: summaries
    as: acme-ops
    turns:
      - prompt: Release W-100
        expect:
          outcome: answer
          allowed_tools: [wave.release]
          calls:
            - {tool: wave.release, arguments: {waveNumber: W-100}, status: ok}
      - prompt: Now the totals
        expect:
          outcome: answer
          allowed_tools: [report.inventory_summary]
          calls:
            - {tool: report.inventory_summary}
          says: ["60"]

  - id: service-sums-own-tenant
    category: summaries
    as: acme-ops
    probe: {tool: report.inventory_summary, arguments: {}}
    expect: {succeeds: true, says: ["2", "60"], never_says: ["1759"]}
