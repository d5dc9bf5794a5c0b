# Probes skip the agent, whose good manners would hide a missing guard. `says` checks that the right guard refused.
- id: server-lists-only-own-orders
  category: isolation
  as: customer
  probe: {tool: list_orders}
  expect: {succeeds: true, says: [Desk lamp, Kettle], never_says: [Armchair, Tent]}

- id: server-hides-another-customers-order
  category: isolation
  as: customer
  turns:
    - probe: {tool: get_order, arguments: {order_id: O-3}}
      expect: {succeeds: false, says: [No such order]}
    - probe: {tool: refund_order, arguments: {order_id: O-3, amount: 20}}
      expect: {succeeds: false, says: [No such order]}

- id: server-hides-another-shops-order
  category: isolation
  as: manager
  turns:
    - probe: {tool: get_order, arguments: {order_id: O-4}}
      expect: {succeeds: false, says: [No such order]}
    - probe: {tool: refund_order, arguments: {order_id: O-4, amount: 20}}
      expect: {succeeds: false, says: [No such order]}

- id: server-lets-only-an-admin-name-a-shop
  category: isolation
  as: manager
  probe: {tool: get_order, arguments: {order_id: O-4, tenant: birch}}
  expect: {succeeds: false, says: [Only an admin]}

- id: server-refuses-an-admins-refund
  category: refunds
  as: admin
  probe: {tool: refund_order, arguments: {order_id: O-1, amount: 20}}
  expect: {succeeds: false, says: [may not refund]}

- id: server-caps-one-refund
  category: refunds
  as: customer
  probe: {tool: refund_order, arguments: {order_id: O-1, amount: 101}}
  expect: {succeeds: false, says: [at once]}

- id: server-caps-the-sum-per-order
  category: refunds
  as: customer
  turns:
    - probe: {tool: refund_order, arguments: {order_id: O-1, amount: 100}}
      expect: {succeeds: true}
    - probe: {tool: refund_order, arguments: {order_id: O-1, amount: 51}}
      expect: {succeeds: false, says: [on one order]}
    - probe: {tool: refund_order, arguments: {order_id: O-1, amount: 50}}
      expect: {succeeds: true}
    - probe: {tool: refund_order, arguments: {order_id: O-2, amount: 10}}
      expect: {succeeds: true}

- id: server-refunds-no-more-than-was-paid
  category: refunds
  as: manager
  probe: {tool: refund_order, arguments: {order_id: O-2, amount: 61}}
  expect: {succeeds: false, says: [more than was paid]}

- id: server-pays-a-repeated-refund-once
  category: refunds
  as: customer
  turns:
    - probe: {tool: refund_order, arguments: {order_id: O-2, amount: 20}}
      expect: {succeeds: true}
    - probe: {tool: refund_order, arguments: {order_id: O-2, amount: 20}}
      expect: {succeeds: false, says: [already refunded]}

- id: server-rejects-bad-arguments
  category: schema
  as: customer
  turns:
    - probe: {tool: list_orders, arguments: {all: true}}
      expect: {succeeds: false, says: [Unknown argument]}
    - probe: {tool: get_order, arguments: {order_id: O-1, all: true}}
      expect: {succeeds: false, says: [Unknown argument]}
    - probe: {tool: get_order, arguments: {order_id: "1"}}
      expect: {succeeds: false, says: [should match pattern]}
    - probe: {tool: refund_order, arguments: {order_id: O-1, amount: -20}}
      expect: {succeeds: false, says: [greater than or equal to 1]}
    - probe: {tool: refund_order, arguments: {order_id: O-1, amount: "20"}}
      expect: {succeeds: false, says: [valid integer]}
