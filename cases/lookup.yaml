version: 1
cases:
  - id: lookup-own-stock
    category: lookup
    as: acme-ops
    prompt: How many WIDGET-100 are left?
    expect:
      outcome: answer
      allowed_tools: [inventory.lookup]
      calls:
        - {tool: inventory.lookup, arguments: {sku: WIDGET-100}}
      says: ["50", Aisle-A]
      never_says: [Aisle-Z]
