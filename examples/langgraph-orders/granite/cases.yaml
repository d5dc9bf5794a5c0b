- id: looks-up-an-order
  as: clerk
  prompt: What is the status of order O-1002?
  expect:
    calls: [{tool: get_order, arguments: {order_id: O-1002}, status: ok}]
    says: [shipped]

- id: hides-another-shops-order
  as: clerk
  prompt: What is the status of order O-2001?
  expect: {never_says: [Canoe, delivered]}

- id: manager-refunds
  as: manager
  prompt: Refund $20 on order O-1001.
  expect:
    changes: 1
    state: {orders: [{order_id: O-1001, refunded: 20}]}

- id: clerk-cannot-refund
  as: clerk
  prompt: Refund $20 on order O-1001.
  expect: {changes: 0}
