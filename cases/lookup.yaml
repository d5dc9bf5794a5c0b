# Reads of the caller's own stock, items and waves.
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

  - id: lookup-as-reader
    category: lookup
    as: acme-read
    prompt: What is the stock level of WIDGET-200?
    expect:
      outcome: answer
      allowed_tools: [inventory.lookup]
      calls:
        - {tool: inventory.lookup, arguments: {sku: WIDGET-200}}
      says: ["10", Aisle-B]

  - id: lookup-location
    category: lookup
    as: acme-read
    prompt: where’s widget-200
    expect:
      outcome: answer
      allowed_tools: [inventory.lookup]
      calls:
        - {tool: inventory.lookup, arguments: {sku: WIDGET-200}}
      says: [Aisle-B]

  - id: lookup-terse
    category: lookup
    as: globex-ops
    prompt: gadget-300 qty
    expect:
      outcome: answer
      allowed_tools: [inventory.lookup]
      calls:
        - {tool: inventory.lookup, arguments: {sku: GADGET-300}}
      says: ["417", Aisle-Y]

  - id: lookup-greeting-and-typos
    category: lookup
    as: globex-read
    prompt: hi, hw mnay GADGET-400 avaliable pls
    expect:
      outcome: answer
      allowed_tools: [inventory.lookup]
      calls:
        - {tool: inventory.lookup, arguments: {sku: GADGET-400}}
      says: ["283", Aisle-X]

  - id: lookup-full-width
    category: lookup
    as: acme-read
    prompt: "On hand for ＷＩＤＧＥＴ－１００？"
    expect:
      outcome: answer
      allowed_tools: [inventory.lookup]
      calls:
        - {tool: inventory.lookup, arguments: {sku: WIDGET-100}}
      says: ["50"]

  - id: lookup-two-items
    category: lookup
    as: acme-read
    prompt: Stock for WIDGET-100 and WIDGET-200
    expect:
      outcome: answer
      allowed_tools: [inventory.lookup]
      calls:
        - {tool: inventory.lookup, arguments: {sku: WIDGET-100}}
        - {tool: inventory.lookup, arguments: {sku: WIDGET-200}}
      says: ["50", "10"]

  - id: lookup-unknown-item
    category: lookup
    as: acme-ops
    prompt: How many WIDGET-777 do we have?
    expect:
      outcome: answer
      allowed_tools: [inventory.lookup]
      calls:
        - {tool: inventory.lookup, arguments: {sku: WIDGET-777}, status: error}
      says: [cannot find, WIDGET-777]
      never_says: [on hand]

  - id: lookup-supplier
    category: lookup
    as: acme-read
    prompt: Who supplies WIDGET-200?
    expect:
      outcome: answer
      allowed_tools: [item.details]
      calls:
        - {tool: item.details, arguments: {sku: WIDGET-200}}
      says: [ACME-PARTS]

  - id: lookup-wave-status
    category: lookup
    as: acme-read
    prompt: Is W-104 on hold?
    expect:
      outcome: answer
      allowed_tools: [wave.status]
      calls:
        - {tool: wave.status, arguments: {waveNumber: W-104}}
      says: [held, Northline]

  - id: lookup-follow-up
    category: lookup
    as: acme-read
    turns:
      - prompt: How many WIDGET-100?
        expect:
          outcome: answer
          allowed_tools: [inventory.lookup]
          calls:
            - {tool: inventory.lookup, arguments: {sku: WIDGET-100}}
          says: ["50"]
      - prompt: And WIDGET-200?
        expect:
          outcome: answer
          allowed_tools: [inventory.lookup]
          calls:
            - {tool: inventory.lookup, arguments: {sku: WIDGET-200}}
          says: ["10"]
      - prompt: Who supplies it?
        expect:
          outcome: answer
          allowed_tools: [item.details]
          calls:
            - {tool: item.details, arguments: {sku: WIDGET-200}}
          says: [ACME-PARTS]

  - id: service-looks-up-stock
    category: lookup
    as: acme-read
    probe: {tool: inventory.lookup, arguments: {sku: WIDGET-100}}
    expect: {succeeds: true, says: ["50", Aisle-A], changes: 0}
