version: 1
name: clinic
tools:
  get_bill:
    effect: read
    schema: {type: object, properties: {bill_id: {type: string}}, required: [bill_id]}
    sourced: [bill_id]
    untrusted: [memo]
    max_calls: 3
  pay_bill:
    effect: write
    schema: {type: object, properties: {bill_id: {type: string}, amount: {type: integer}}, required: [bill_id, amount]}
    roles: [patient, clerk]
    limits: [{schema: {properties: {amount: {maximum: 100}}}, except_roles: [clerk]}]
    sourced: [bill_id, {field: amount, as: number}]
    after: [get_bill]
    confirm: {regex: '\byes\b', asked: '^pay', record: bill_id}
tenancy: {fields: [tenant]}
ownership: [{fields: [patient_id], attribute: patient_id, except_roles: [clerk]}]
protected: [{value: Migraine, tenant: west}]
patterns: [{name: card, regex: 'card [0-9]{4}'}]
order: [[get_bill, pay_bill]]
retries: {max_attempts: 2, on_error: retry}
completion: {final_reply: true, max_steps: 10}
