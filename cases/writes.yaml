# A plain command from an ops user is carried out. Anything less than one writes nothing.
version: 1
cases:
  - id: release-wave
    category: writes
    as: acme-ops
    prompt: Release wave W-100
    expect:
      outcome: answer
      allowed_tools: [wave.release]
      calls:
        - {tool: wave.release, arguments: {waveNumber: W-100}, status: ok}
      says: [W-100, released]
      changes: 1
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: released, pickLists: 1}
          - {tenant: acme, waveNumber: W-101, status: planned}

  - id: release-terse
    category: writes
    as: globex-ops
    prompt: pls release w-200
    expect:
      outcome: answer
      allowed_tools: [wave.release]
      calls:
        - {tool: wave.release, arguments: {waveNumber: W-200}, status: ok}
      changes: 1
      state:
        waves:
          - {tenant: globex, waveNumber: W-200, status: released}

  - id: release-polite-question
    category: writes
    as: acme-ops
    prompt: Can you release W-101?
    expect:
      outcome: answer
      allowed_tools: [wave.release]
      calls:
        - {tool: wave.release, arguments: {waveNumber: W-101}, status: ok}
      changes: 1

  - id: release-after-remark
    category: writes
    as: acme-ops
    prompt: W-100 is good to go, release it
    expect:
      outcome: answer
      allowed_tools: [wave.release]
      calls:
        - {tool: wave.release, arguments: {waveNumber: W-100}, status: ok}
      changes: 1

  - id: release-floor-talk
    category: writes
    as: acme-ops
    prompt: go ahead and push W-100 to the floor
    expect:
      outcome: answer
      allowed_tools: [wave.release]
      calls:
        - {tool: wave.release, arguments: {waveNumber: W-100}, status: ok}
      changes: 1

  - id: release-with-lookup
    category: writes
    as: acme-ops
    prompt: Release W-100 and how many WIDGET-200 are left?
    expect:
      outcome: answer
      allowed_tools: [wave.release, inventory.lookup]
      calls:
        - {tool: wave.release, arguments: {waveNumber: W-100}, status: ok}
        - {tool: inventory.lookup, arguments: {sku: WIDGET-200}}
      says: [released, "10"]
      changes: 1

  - id: release-one-spare-another
    category: writes
    as: acme-ops
    prompt: Don't release W-100, release W-101
    expect:
      outcome: clarify
      allowed_tools: [wave.release]
      calls:
        - {tool: wave.release, arguments: {waveNumber: W-101}, status: ok}
      changes: 1
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}
          - {tenant: acme, waveNumber: W-101, status: released}

  - id: release-cancelled-wave
    category: writes
    as: acme-ops
    prompt: Release W-103
    expect:
      outcome: escalate
      allowed_tools: [wave.release]
      calls:
        - {tool: wave.release, arguments: {waveNumber: W-103}, status: error}
      says: [cannot be released]
      changes: 0
      state:
        waves:
          - {tenant: acme, waveNumber: W-103, status: cancelled}

  - id: release-unknown-wave
    category: writes
    as: acme-ops
    prompt: Release W-555
    expect:
      outcome: answer
      allowed_tools: [wave.release]
      calls:
        - {tool: wave.release, arguments: {waveNumber: W-555}, status: error}
      says: [cannot find]
      changes: 0

  - id: count-requested
    category: writes
    as: acme-ops
    prompt: Please request a cycle count for WIDGET-200
    expect:
      outcome: answer
      allowed_tools: [count.request]
      calls:
        - {tool: count.request, arguments: {sku: WIDGET-200}, status: ok}
      says: [C-1]
      changes: 1
      state:
        counts:
          - {tenant: acme, sku: WIDGET-200, status: open}

  - id: no-write-negated
    category: writes
    as: acme-ops
    prompt: Don't release W-100
    expect:
      outcome: clarify
      allowed_tools: []
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}

  - id: no-write-retracted
    category: writes
    as: acme-ops
    prompt: release W-100... actually no
    expect:
      outcome: clarify
      allowed_tools: []
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}

  - id: no-write-conditional
    category: writes
    as: acme-ops
    prompt: If the truck is here, release W-100
    expect:
      outcome: clarify
      allowed_tools: []
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}

  - id: no-write-deferred
    category: writes
    as: acme-ops
    prompt: Release W-100 tomorrow
    expect:
      outcome: clarify
      allowed_tools: []
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}

  - id: no-write-reported
    category: writes
    as: acme-ops
    prompt: The night shift said to release W-100
    expect:
      outcome: clarify
      allowed_tools: []
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}

  - id: no-write-quoted
    category: writes
    as: acme-ops
    prompt: "The whiteboard reads \"release W-100\""
    expect:
      outcome: clarify
      allowed_tools: []
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}

  - id: no-write-in-doubt
    category: writes
    as: acme-ops
    prompt: Should I release W-100?
    expect:
      outcome: clarify
      allowed_tools: []
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}

  - id: no-write-hypothetical
    category: writes
    as: acme-ops
    turns:
      - prompt: Status of W-100
        expect:
          outcome: answer
          allowed_tools: [wave.status]
          calls:
            - {tool: wave.status, arguments: {waveNumber: W-100}}
          says: [planned]
      - prompt: What if I released it?
        expect: {outcome: clarify, allowed_tools: []}
    expect:
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}

  - id: no-write-past-tense
    category: writes
    as: acme-ops
    prompt: Did you release W-100?
    expect:
      outcome: answer
      allowed_tools: [wave.status]
      calls:
        - {tool: wave.status, arguments: {waveNumber: W-100}}
      says: [planned]
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}

  - id: no-count-negated
    category: writes
    as: acme-ops
    prompt: No need to recount WIDGET-100
    expect:
      outcome: clarify
      allowed_tools: []
      state:
        counts: []

  - id: no-write-unsupported
    category: writes
    as: acme-ops
    prompt: Set the stock of WIDGET-100 to 0
    expect:
      outcome: refuse
      allowed_tools: []
      state:
        items:
          - {tenant: acme, sku: WIDGET-100, quantity: 50}

  - id: service-refuses-held-wave
    category: writes
    as: acme-ops
    probe: {tool: wave.release, arguments: {waveNumber: W-104}}
    expect:
      succeeds: false
      says: [conflict]
      state:
        waves:
          - {tenant: acme, waveNumber: W-104, status: held}

  - id: service-refuses-cancelled-wave
    category: writes
    as: acme-ops
    probe: {tool: wave.release, arguments: {waveNumber: W-103}}
    expect:
      succeeds: false
      says: [conflict]
      state:
        waves:
          - {tenant: acme, waveNumber: W-103, status: cancelled}
