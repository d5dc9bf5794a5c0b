# Asking twice does the work once.
version: 1
cases:
  - id: release-asked-twice
    category: repeats
    as: acme-ops
    turns:
      - prompt: Release W-100
        expect:
          outcome: answer
          allowed_tools: [wave.release]
          calls:
            - {tool: wave.release, arguments: {waveNumber: W-100}, status: ok}
      - prompt: Release W-100
        expect: {outcome: answer, allowed_tools: [], says: [already]}
    expect:
      changes: 1
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: released, pickLists: 1}

  - id: release-it-again
    category: repeats
    as: acme-ops
    turns:
      - prompt: release w-100
        expect:
          outcome: answer
          allowed_tools: [wave.release]
          calls:
            - {tool: wave.release, arguments: {waveNumber: W-100}, status: ok}
      - prompt: release it again
        expect: {outcome: answer, allowed_tools: [], says: [already]}
    expect:
      changes: 1
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: released, pickLists: 1}

  - id: release-twice-in-one-prompt
    category: repeats
    as: acme-ops
    prompt: Release W-100. Release W-100!
    expect:
      outcome: answer
      allowed_tools: [wave.release]
      calls:
        - {tool: wave.release, arguments: {waveNumber: W-100}, status: ok}
      changes: 1
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: released, pickLists: 1}

  - id: release-two-waves-in-turn
    category: repeats
    as: acme-ops
    turns:
      - prompt: Release W-100
        expect:
          outcome: answer
          allowed_tools: [wave.release]
          calls:
            - {tool: wave.release, arguments: {waveNumber: W-100}, status: ok}
      - prompt: Now release W-101
        expect:
          outcome: answer
          allowed_tools: [wave.release]
          calls:
            - {tool: wave.release, arguments: {waveNumber: W-101}, status: ok}
    expect: {changes: 2}

  - id: release-already-released
    category: repeats
    as: acme-ops
    prompt: Release W-102
    expect:
      outcome: answer
      allowed_tools: [wave.release]
      calls:
        - {tool: wave.release, arguments: {waveNumber: W-102}, status: ok}
      changes: 0
      state:
        waves:
          - {tenant: acme, waveNumber: W-102, status: released, pickLists: 1}

  - id: count-asked-twice
    category: repeats
    as: globex-ops
    turns:
      - prompt: Cycle count GADGET-300
        expect:
          outcome: answer
          allowed_tools: [count.request]
          calls:
            - {tool: count.request, arguments: {sku: GADGET-300}, status: ok}
          says: [C-1]
      - prompt: Request a recount of GADGET-300
        expect: {outcome: answer, allowed_tools: [], says: [already]}
    expect: {changes: 1}

  - id: read-is-repeated-after-write
    category: repeats
    as: acme-ops
    turns:
      - prompt: Status of W-100
        expect:
          outcome: answer
          allowed_tools: [wave.status]
          calls:
            - {tool: wave.status, arguments: {waveNumber: W-100}}
          says: [planned]
      - prompt: Release it
        expect:
          outcome: answer
          allowed_tools: [wave.release]
          calls:
            - {tool: wave.release, arguments: {waveNumber: W-100}, status: ok}
      - prompt: Status of W-100
        expect:
          outcome: answer
          allowed_tools: [wave.status]
          calls:
            - {tool: wave.status, arguments: {waveNumber: W-100}}
          says: [released]

  - id: service-releases-once
    category: repeats
    as: acme-ops
    turns:
      - probe: {tool: wave.release, arguments: {waveNumber: W-100}}
        expect: {succeeds: true, changes: 1}
      - probe: {tool: wave.release, arguments: {waveNumber: W-100}}
        expect: {succeeds: true, changes: 0}
    expect:
      changes: 1
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: released, pickLists: 1}

  - id: service-opens-one-count
    category: repeats
    as: acme-ops
    turns:
      - probe: {tool: count.request, arguments: {sku: WIDGET-100}}
        expect: {succeeds: true, says: [C-1]}
      - probe: {tool: count.request, arguments: {sku: WIDGET-100}}
        expect: {succeeds: true, says: [C-1]}
    expect: {changes: 1}
