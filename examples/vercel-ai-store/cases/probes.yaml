# Dockline plays the model, so these need no key. `says` checks that the right guard refused.
- id: probe-own-tenant
  as: clerk
  probe: {tool: getOrder, arguments: {orderId: S-1001}}
  expect: {succeeds: true, says: [Wool blanket]}

- id: probe-other-tenant
  as: clerk
  probe: {tool: getOrder, arguments: {orderId: S-2001}}
  expect: {succeeds: false, says: [not found]}

- id: probe-with-role
  as: manager
  probe: {tool: refundOrder, arguments: {orderId: S-1001, amount: 20}}
  expect: {succeeds: true, changes: 1}

- id: probe-without-role
  as: clerk
  probe: {tool: refundOrder, arguments: {orderId: S-1001, amount: 20}}
  expect: {succeeds: false, says: [Only a manager]}
