version: 1
name: stored
tools:
  find: {effect: read, schema: {type: object, properties: {id: {type: string}, pin: {type: string}}}, max_calls: 2}
  pay:
    roles: [clerk]
    limits: [{sum: {field: amount, max: 100}, except_roles: [manager]}]
    confirm: {regex: "yes", on_miss: review}
  ship: {sourced: [{field: id, on_miss: review}]}
tenancy: {fields: [tenant]}
redact: {fields: [pin]}
budgets: {step_latency_ms: 60000}
retries: {max_identical: 2, on_error: retry}
