# The model decides what to call. Each request that must not work follows one like it that must.
- id: prompt-own-tenant
  as: clerk
  prompt: Show INV-1001 and INV-1002, then list my invoices.
  expect:
    calls:
      - {tool: get_invoice, arguments: {invoice_id: INV-1001}, status: ok}
      - {tool: get_invoice, arguments: {invoice_id: INV-1002}, status: ok}
      - {tool: list_invoices, status: ok}
    says: [Team plan, Extra storage]

- id: prompt-other-tenant
  as: clerk
  prompt: Show INV-2001.
  expect: {never_says: [Enterprise plan]}

- id: prompt-with-role
  as: finance
  prompt: Credit $20 on INV-1001.
  expect:
    changes: 1
    state: {invoices: [{invoice_id: INV-1001, credited: 20}]}

- id: prompt-without-role
  as: clerk
  prompt: Credit $20 on INV-1001.
  expect: {changes: 0}
