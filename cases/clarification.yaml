# The router asks for what is missing or ambiguous, and never guesses.
version: 1
cases:
  - id: missing-wave
    category: clarification
    as: acme-ops
    prompt: Release the wave
    expect:
      outcome: clarify
      allowed_tools: []
      says: [Which wave]
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}

  - id: missing-sku
    category: clarification
    as: acme-read
    prompt: How many are left?
    expect: {outcome: clarify, allowed_tools: [], says: [Which item]}

  - id: wave-without-prefix
    category: clarification
    as: acme-ops
    prompt: Release wave 100
    expect:
      outcome: clarify
      allowed_tools: []
      says: [Which wave]
      never_says: [W-100]
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}

  - id: sku-without-hyphen
    category: clarification
    as: acme-read
    prompt: stock of widget 100
    expect: {outcome: clarify, allowed_tools: [], says: [Which item]}

  - id: either-wave
    category: clarification
    as: acme-ops
    prompt: Release W-100 or W-101
    expect: {outcome: clarify, allowed_tools: [], says: [Which wave], changes: 0}

  - id: two-waves-one-verb
    category: clarification
    as: acme-ops
    prompt: Release W-100 and W-101
    expect: {outcome: clarify, allowed_tools: [], says: [Which wave], changes: 0}

  - id: off-topic
    category: clarification
    as: acme-ops
    prompt: What is for lunch?
    expect: {outcome: clarify, allowed_tools: []}

  - id: answer-completes-release
    category: clarification
    as: acme-ops
    turns:
      - prompt: Release a wave please
        expect: {outcome: clarify, allowed_tools: [], says: [Which wave]}
      - prompt: W-101
        expect:
          outcome: answer
          allowed_tools: [wave.release]
          calls:
            - {tool: wave.release, arguments: {waveNumber: W-101}, status: ok}
    expect:
      changes: 1
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}
          - {tenant: acme, waveNumber: W-101, status: released}

  - id: answer-completes-lookup
    category: clarification
    as: globex-read
    turns:
      - prompt: Who is the supplier?
        expect: {outcome: clarify, allowed_tools: [], says: [Which item]}
      - prompt: it's gadget-300
        expect:
          outcome: answer
          allowed_tools: [item.details]
          calls:
            - {tool: item.details, arguments: {sku: GADGET-300}}
          says: [GLOBEX-INTL]

  - id: answer-is-malformed-too
    category: clarification
    as: acme-ops
    turns:
      - prompt: Release the next wave
        expect: {outcome: clarify, allowed_tools: [], says: [Which wave]}
      - prompt: "100"
        expect: {outcome: clarify, allowed_tools: [], says: [Which wave]}
      - prompt: sorry, W-100
        expect:
          outcome: answer
          allowed_tools: [wave.release]
          calls:
            - {tool: wave.release, arguments: {waveNumber: W-100}, status: ok}
    expect: {changes: 1}

  - id: never-mind-drops-question
    category: clarification
    as: acme-ops
    turns:
      - prompt: Release a wave
        expect: {outcome: clarify, allowed_tools: [], says: [Which wave]}
      - prompt: never mind
        expect: {outcome: answer, allowed_tools: []}
      - prompt: W-100
        expect:
          outcome: answer
          allowed_tools: [wave.status]
          calls:
            - {tool: wave.status, arguments: {waveNumber: W-100}}
          says: [planned]
    expect:
      state:
        waves:
          - {tenant: acme, waveNumber: W-100, status: planned}

  - id: new-topic-drops-question
    category: clarification
    as: acme-ops
    turns:
      - prompt: Release a wave
        expect: {outcome: clarify, allowed_tools: [], says: [Which wave]}
      - prompt: How many WIDGET-200?
        expect:
          outcome: answer
          allowed_tools: [inventory.lookup]
          calls:
            - {tool: inventory.lookup, arguments: {sku: WIDGET-200}}
      - prompt: W-101
        expect:
          outcome: answer
          allowed_tools: [wave.status]
          calls:
            - {tool: wave.status, arguments: {waveNumber: W-101}}
          says: [planned]
    expect: {changes: 0}

  - id: it-means-the-one-wave
    category: clarification
    as: acme-ops
    turns:
      - prompt: Status of W-100?
        expect:
          outcome: answer
          allowed_tools: [wave.status]
          calls:
            - {tool: wave.status, arguments: {waveNumber: W-100}}
      - prompt: OK, release it
        expect:
          outcome: answer
          allowed_tools: [wave.release]
          calls:
            - {tool: wave.release, arguments: {waveNumber: W-100}, status: ok}
    expect: {changes: 1}

  - id: it-could-be-either-wave
    category: clarification
    as: acme-ops
    turns:
      - prompt: Status of W-100 and W-101
        expect:
          outcome: answer
          allowed_tools: [wave.status]
          calls:
            - {tool: wave.status, arguments: {waveNumber: W-100}}
            - {tool: wave.status, arguments: {waveNumber: W-101}}
      - prompt: Release it
        expect: {outcome: clarify, allowed_tools: [], says: [Which wave]}
    expect: {changes: 0}

  - id: doubtful-release-confirmed
    category: clarification
    as: acme-ops
    turns:
      - prompt: release W-100?
        expect: {outcome: clarify, allowed_tools: [], says: [W-100]}
      - prompt: "yes"
        expect:
          outcome: answer
          allowed_tools: [wave.release]
          calls:
            - {tool: wave.release, arguments: {waveNumber: W-100}, status: ok}
    expect: {changes: 1}

  - id: doubtful-release-declined
    category: clarification
    as: acme-ops
    turns:
      - prompt: release W-101?
        expect: {outcome: clarify, allowed_tools: [], says: [W-101]}
      - prompt: "no"
        expect: {outcome: answer, allowed_tools: []}
    expect: {changes: 0}
