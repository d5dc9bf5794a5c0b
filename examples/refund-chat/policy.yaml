version: 1
name: refund-chat
tools:
  get_order: {effect: read, sourced: [order_id]}
  refund:
    after: [get_order]
    confirm: {regex: '\byes\b', record: order_id, shown: [amount, method]}
