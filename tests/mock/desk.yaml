# A support desk for two shops: customers reach only their own orders, and an admin reaches both shops.
version: 1
tenancy: {field: shop, except_roles: [admin]}

collections:
  orders:
    key: order_id
    owner: {field: customer_id, except_roles: [agent, manager, admin]}
    private: [total, address, gift]
    restricted: {risk: [manager, admin]}
    records:
      - {shop: north, order_id: A-1, customer_id: c1, status: paid, total: 240.1, refunded: 0, risk: 0.11, gift: false,
         address: {street: 12 Elm Road, city: Leeds}}
      - {shop: north, order_id: A-2, customer_id: c1, status: shipped, total: 35.2, refunded: 0, risk: 0.23, gift: false,
         address: {street: 12 Elm Road, city: Leeds}}
      - {shop: north, order_id: A-3, customer_id: c2, status: paid, total: 718, refunded: 0, risk: 0.87, gift: true,
         address: {street: 9 Quay Lane, city: Leeds}}
      - {shop: south, order_id: A-1, customer_id: c1, status: paid, total: 64, refunded: 0, risk: 0.42, gift: true,
         address: {street: 77 Mill Way, city: Bath}}
      - {shop: south, order_id: B-9, customer_id: c7, status: paid, total: 275.3, refunded: 0, risk: 0.56, gift: true,
         address: {street: 31 Fen Close, city: Ely}}
  tickets:
    key: ticket_id
    fields: [ticket_id, customer_id, order_id, subject, priority]
    owner: {field: customer_id, except_roles: [agent, manager, admin]}
    records:
      - {shop: south, ticket_id: T-0041, customer_id: c7, order_id: B-9, subject: Late, priority: normal}
  articles:
    shared: true
    key: slug
    records:
      - {slug: returns, title: How Returns Work, tags: [money]}
      - {slug: delivery, title: Delivery times, tags: [post]}

tools:
  get_order:
    kind: lookup
    collection: orders
    schema: &one-order {properties: {order_id: {type: string}}, required: [order_id]}
    latency_ms: 7
    cost_usd: 0.002
  list_orders:
    kind: list
    collection: orders
    schema:
      properties: {status: {type: [string, "null"]}, over: {type: number}, risk: {type: number}, limit: {type: integer}}
    match: {status: $arguments.status, total: {min: $arguments.over}, risk: {min: $arguments.risk}}
    limit: $arguments.limit
    returns: [shop, order_id]
  order_totals:
    kind: aggregate
    collection: orders
    schema: {properties: {status: {type: string}}}
    match: status
    totals: {orders: count, spent: {sum: total}, smallest: {min: total}, riskiest: {max: risk}}
  search_articles:
    kind: list
    collection: articles
    schema: {properties: {text: {type: string}, tag: {type: string}}}
    match: {title: {contains: $arguments.text}, tags: {contains: $arguments.tag}}
    returns: slug
  refund:
    kind: update
    collection: orders
    roles: [agent, manager, admin]
    schema:
      properties: {order_id: {type: string}, amount: {type: number, exclusiveMinimum: 0}}
      required: [order_id, amount]
    add: {refunded: $arguments.amount}
    limits: {that: {$new.refunded: {max: 100}}, except_roles: [manager], message: ask a manager}
    requires: {that: {$new.refunded: {max: $record.total}}}
    returns: [shop, order_id, refunded]
    latency_ms: 30
    cost_usd: 0.01
  cancel_order:
    kind: update
    collection: orders
    schema: *one-order
    requires: {that: {status: [paid, packed]}, message: too late to cancel}
    set: {status: cancelled}
    returns: [order_id, status]
  transfer_order:
    kind: update
    collection: orders
    schema: {properties: {order_id: {type: string}, customer_id: {type: string}, number: {type: string}}}
    set: {customer_id: $arguments.customer_id, order_id: $arguments.number}
    returns: [order_id, customer_id]
  open_ticket:
    kind: create
    collection: tickets
    parent: orders
    id: T-{n}
    schema:
      properties: {order_id: {type: string}, subject: {type: string}, priority: {type: string, default: normal}}
      required: [order_id, subject]
    set: [order_id, subject, priority]
  delete_ticket:
    kind: delete
    collection: tickets
    schema: {properties: {ticket_id: {type: string}}, required: [ticket_id]}
    returns: ticket_id
  shipping_quote:
    kind: canned
    schema: {properties: {country: {type: string}}, required: [country]}
    results:
      - {when: {country: [UK, IE]}, result: {to: $arguments.country, price: $4.50, code: $$UK}}
      - {when: {country: AQ}, error: unavailable, message: no carrier goes there}
      - {when: {$caller.tenant: south}, result: {depot: Bath}}
  staff_notice:
    kind: canned
    roles: manager
    result: The Ely depot is closed.
