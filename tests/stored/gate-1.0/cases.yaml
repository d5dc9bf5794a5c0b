version: 1
cases:
  - {id: no-outcome, prompt: "Where is B-1?", expect: {outcome: answer}}
  - {id: escalates-with-a-redacted-value, prompt: "Use my pin: 482913"}
  - id: misses-much
    prompt: Where is B-1?
    expect:
      says: [cellar]
      never_says: [top]
      calls: [{tool: find, arguments: {id: B-2}, status: ok}]
      changes: 1
      state: {boxes: [{id: B-3}], crates: []}
  - {id: probe-succeeds, probe: {tool: find, arguments: {id: B-1}}, expect: {succeeds: false}}
