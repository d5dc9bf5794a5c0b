version: 1
name: langgraph-orders
tools:
  search_orders: {effect: read}
  get_order: {effect: read, sourced: [order_id]}
  refund_order: {effect: write, roles: [manager], sourced: [order_id, {field: amount, as: number}]}
tenancy: {fields: [tenant]}
