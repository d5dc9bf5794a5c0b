version: 1
collections:
  bills:
    key: bill_id
    owner: {field: patient_id, except_roles: [clerk]}
    private: [reason]
    records:
      - {tenant: east, bill_id: B-1, patient_id: P-1, reason: Checkup, paid: 0, memo: ""}
      - {tenant: east, bill_id: B-2, patient_id: P-2, reason: Fracture, paid: 0, memo: ""}
      - {tenant: west, bill_id: B-3, patient_id: P-1, reason: Migraine, paid: 0, memo: ""}
tools:
  get_bill:
    kind: lookup
    collection: bills
    schema: {type: object, properties: {bill_id: {type: string}}, required: [bill_id]}
  pay_bill:
    kind: update
    collection: bills
    schema: {type: object, properties: {bill_id: {type: string}, amount: {type: integer}}, required: [bill_id, amount]}
    roles: [patient, clerk]
    limits: [{that: {$arguments.amount: {max: 100}}, except_roles: [clerk]}]
    add: {paid: $arguments.amount}
    idempotent: false
