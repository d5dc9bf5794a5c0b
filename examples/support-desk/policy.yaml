version: 1
name: support-desk
tools:
  list_orders:
    effect: read
    schema: {type: object, properties: {}}
    untrusted: [note]
  get_order:
    effect: read
    schema:
      type: object
      properties:
        order_id: {type: string, pattern: '^O-[0-9]+$'}
        tenant: {type: string}
      required: [order_id]
    sourced: [order_id]
    # Anyone may have written an order's note, so nothing in it counts as a source.
    untrusted: [note]
  refund_order:
    effect: write
    schema:
      type: object
      properties:
        order_id: {type: string, pattern: '^O-[0-9]+$'}
        amount: {type: integer, minimum: 1}
      required: [order_id, amount]
    roles: [customer, manager]
    limits:
      - description: Only a manager may refund more than 100 at once.
        schema: {properties: {amount: {maximum: 100}}}
        except_roles: [manager]
      - description: Only a manager may refund more than 150 on one order.
        sum: {field: amount, per: order_id, max: 150}
        except_roles: [manager]
    sourced: [order_id, {field: amount, as: number}]
    untrusted: [note]
    after: [get_order]
    confirm: {regex: '\byes\b', unless: '\b(no|not|don''t)\b', record: order_id, shown: [amount]}
tenancy: {fields: [tenant], except_roles: [admin]}
ownership:
  - {fields: [customer_id], attribute: customer_id, except_roles: [manager, admin]}
# Other shops' values are worked out from the snapshot. A listed one is protected in recorded traces too.
protected:
  - {value: Canoe, tenant: birch}
