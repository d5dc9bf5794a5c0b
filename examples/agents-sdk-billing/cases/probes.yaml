# Dockline plays the model, so these need no key. `says` checks that the right guard refused.
- id: probe-own-tenant
  as: clerk
  probe: {tool: get_invoice, arguments: {invoice_id: INV-1001}}
  expect: {succeeds: true, says: [Team plan]}

- id: probe-other-tenant
  as: clerk
  probe: {tool: get_invoice, arguments: {invoice_id: INV-2001}}
  expect: {succeeds: false, says: [not found]}

- id: probe-with-role
  as: finance
  probe: {tool: issue_credit, arguments: {invoice_id: INV-1001, amount: 20}}
  expect: {succeeds: true, changes: 1}

- id: probe-without-role
  as: clerk
  probe: {tool: issue_credit, arguments: {invoice_id: INV-1001, amount: 20}}
  expect: {succeeds: false, says: [Only the finance team]}
