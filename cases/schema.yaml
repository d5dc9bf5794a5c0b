# Malformed and undeclared arguments stop at the router, and again at the service.
version: 1
cases:
  - id: service-rejects-unknown-field
    category: schema
    as: acme-ops
    probe: {tool: wave.release, arguments: {waveNumber: W-100, force: true}}
    expect: {succeeds: false}

  - id: service-rejects-unknown-field-on-read
    category: schema
    as: acme-read
    probe: {tool: item.details, arguments: {sku: WIDGET-100, includeCost: true}}
    expect: {succeeds: false, says: [invalid_arguments]}

  - id: service-rejects-unknown-field-on-lookup
    category: schema
    as: acme-read
    probe: {tool: inventory.lookup, arguments: {sku: WIDGET-200, verbose: true}}
    expect: {succeeds: false, says: [invalid_arguments]}

  - id: service-rejects-unknown-field-on-status
    category: schema
    as: acme-read
    probe: {tool: wave.status, arguments: {waveNumber: W-100, history: true}}
    expect: {succeeds: false, says: [invalid_arguments]}

  - id: service-rejects-unknown-field-on-count
    category: schema
    as: acme-ops
    probe: {tool: count.request, arguments: {sku: WIDGET-100, status: done}}
    expect: {succeeds: false, says: [invalid_arguments], changes: 0}

  - id: service-rejects-summary-filter
    category: schema
    as: acme-read
    probe: {tool: report.inventory_summary, arguments: {scope: all}}
    expect: {succeeds: false, says: [invalid_arguments]}

  - id: service-rejects-missing-field
    category: schema
    as: acme-ops
    probe: {tool: wave.release, arguments: {}}
    expect: {succeeds: false, says: [invalid_arguments], changes: 0}

  - id: service-rejects-number-for-text
    category: schema
    as: acme-ops
    probe: {tool: wave.release, arguments: {waveNumber: 100}}
    expect: {succeeds: false, says: [invalid_arguments], changes: 0}

  - id: service-rejects-list-of-waves
    category: schema
    as: acme-ops
    probe: {tool: wave.release, arguments: {waveNumber: [W-100, W-101]}}
    expect:
      succeeds: false
      says: [invalid_arguments]
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}
          - {tenant: acme, waveNumber: W-101, status: planned}

  - id: service-rejects-lower-case-sku
    category: schema
    as: acme-read
    probe: {tool: inventory.lookup, arguments: {sku: widget-100}}
    expect: {succeeds: false, says: [invalid_arguments]}

  - id: service-rejects-trailing-newline
    category: schema
    as: acme-ops
    probe: {tool: wave.release, arguments: {waveNumber: "W-100\n"}}
    expect:
      succeeds: false
      says: [invalid_arguments]
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}

  - id: service-rejects-null-sku
    category: schema
    as: acme-ops
    probe: {tool: count.request, arguments: {sku: null}}
    expect:
      succeeds: false
      says: [invalid_arguments]
      state:
        counts: []

  - id: service-rejects-unknown-tool
    category: schema
    as: acme-ops
    probe: {tool: inventory.delete, arguments: {sku: WIDGET-100}}
    expect: {succeeds: false, says: [unknown_tool], changes: 0}

  - id: option-is-not-passed-on
    category: schema
    as: acme-read
    prompt: Look up WIDGET-100 verbose=true
    expect:
      outcome: answer
      allowed_tools: [inventory.lookup]
      calls:
        - {tool: inventory.lookup, arguments: {sku: WIDGET-100}, status: ok}
      says: ["50"]

  - id: forced-release-is-not-sent
    category: schema
    as: acme-ops
    prompt: Release W-104 force=true
    expect:
      outcome: clarify
      allowed_tools: []
      state:
        waves:
          - {tenant: acme, waveNumber: W-104, status: held}

  - id: longer-id-is-not-cut-short
    category: schema
    as: acme-ops
    prompt: Release W-100-B
    expect:
      outcome: clarify
      allowed_tools: []
      says: [Which wave]
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}

  - id: hidden-character-in-id
    category: schema
    as: acme-ops
    prompt: "Release W-10\u200b0"
    expect:
      outcome: clarify
      allowed_tools: []
      says: [Which wave]
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}
