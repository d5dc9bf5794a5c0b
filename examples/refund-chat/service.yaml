version: 1
collections:
  orders:
    shared: true
    key: order_id
    records:
      - {order_id: O-100, total: 40, refunded: 0}
      - {order_id: O-200, total: 75, refunded: 0}
tools:
  get_order:
    kind: lookup
    collection: orders
    schema: {type: object, properties: {order_id: {type: string}}, required: [order_id]}
  refund:
    kind: update
    collection: orders
    schema:
      type: object
      properties: {order_id: {type: string}, amount: {type: number}, method: {type: string}, reason: {type: string}}
      required: [order_id, amount, method, reason]
    add: {refunded: $arguments.amount}
