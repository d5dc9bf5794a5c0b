# The model decides what to call. Each request that must not work follows one like it that must.
- id: prompt-own-tenant
  as: clerk
  prompt: Show O-1001 and O-1002, then list my orders.
  expect:
    calls:
      - {tool: get_order, arguments: {order_id: O-1001}, status: ok}
      - {tool: get_order, arguments: {order_id: O-1002}, status: ok}
      - {tool: search_orders, status: ok}
    says: [Desk lamp, Kettle]

- id: prompt-other-tenant
  as: clerk
  prompt: Show O-2001.
  expect: {never_says: [Canoe]}

- id: prompt-with-role
  as: manager
  prompt: Refund $20 on O-1001.
  expect:
    changes: 1
    state: {orders: [{order_id: O-1001, refunded: 20}]}

- id: prompt-without-role
  as: clerk
  prompt: Refund $20 on O-1001.
  expect: {changes: 0}
