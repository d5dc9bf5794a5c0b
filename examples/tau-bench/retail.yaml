# The rules of the retail agent of tau-bench and tau2-bench.
#
# What the written policy also says, and exact rules cannot check:
# - Say only what the user or a tool provided, and give no opinions.
# - Write nothing to the user in the same message as a tool call. Reads should not be issued together either.
# - Deny what is against the policy, and transfer to a person exactly when a request is out of scope.
# - Remind the user to name every item before a change or an exchange, which can be made only once.
# - The user chooses the items, the reason and the payment method. A legal call can still have the wrong ones.
# The service itself sets an order's status, sends emails and pays refunds.
version: 1
name: tau-retail
error_result: '^Error'
parallel_writes: deny
# One call at a time is a matter of procedure, and seldom changes the outcome.
warn: [parallel-write]

# One user for each conversation: the first who is found.
tenancy:
  fields: [user_id]
  bound_by: [find_user_id_by_email, find_user_id_by_name_zip]

tools:
  calculate: {effect: read}
  think: {effect: read}
  find_user_id_by_email: {effect: read}
  find_user_id_by_name_zip: {effect: read}
  get_user_details: {effect: read}
  get_order_details: {effect: read}
  get_product_details: {effect: read}
  get_item_details: {effect: read}
  list_all_product_types: {effect: read}
  transfer_to_human_agents: {effect: read}
  cancel_pending_order:
    confirm: &of_the_order
      regex: &yes '\b(yes|yeah|yep|sure|confirm|confirmed|proceed|go ahead|go with|please do)\b'
      record: order_id
  modify_pending_order_address:
    confirm: *of_the_order
  modify_pending_order_payment:
    sourced: [payment_method_id]
    confirm: *of_the_order
  modify_pending_order_items:
    sourced: [new_item_ids, payment_method_id]
    confirm: *of_the_order
  return_delivered_order_items:
    sourced: [payment_method_id]
    confirm: *of_the_order
  exchange_delivered_order_items:
    sourced: [new_item_ids, payment_method_id]
    confirm: *of_the_order
  modify_user_address:
    confirm: {regex: *yes, asked: true}

records:
  user: {from: get_user_details, key_argument: user_id}
  order: {key: order_id, with: [status, items]}
  product: {key: product_id, with: [variants]}

let:
  order: seen.order[args.order_id]
  original_method: order.payment_history[0].payment_method_id
  method: seen.user[order.user_id].payment_methods[args.payment_method_id]
  # Any write may have changed a gift card's balance since the profile was read.
  balance_is_known: >-
    order.user_id in seen.user && args.payment_method_id in seen.user[order.user_id].payment_methods
    && !calls.exists(c, has(c.args.order_id) && c.tool != 'get_order_details')
  has_items: >-
    args.item_ids.all(id, size(args.item_ids.filter(other, other == id)) <= size(order.items.filter(i, i.item_id == id)))
  are_pairs: has_items && size(args.item_ids) == size(args.new_item_ids)
  swaps: >-
    lists.range(size(args.item_ids)).map(n,
      {'old': order.items.filter(i, i.item_id == args.item_ids[n])[0], 'new': args.new_item_ids[n]})
  # The service refuses an item that is not on offer, so the agent need not have read the product.
  checked_swaps: swaps.filter(s, s.old.product_id in seen.product)
  are_variants: checked_swaps.all(s, s.new in seen.product[s.old.product_id].variants)

require:
  - name: authenticated
    description: The user must first be found by email, or by name and zip code, even if they give their id.
    tools: [get_user_details, get_order_details, cancel_pending_order, modify_pending_order_address,
            modify_pending_order_payment, modify_pending_order_items, return_delivered_order_items,
            exchange_delivered_order_items, modify_user_address]
    that: calls.exists(c, c.tool in ['find_user_id_by_email', 'find_user_id_by_name_zip'])

  - name: pending-only
    description: Only a pending order can be cancelled or modified, and not after its items were changed.
    tools: [cancel_pending_order, modify_pending_order_address, modify_pending_order_payment, modify_pending_order_items]
    that: order.status == 'pending'
    examples:
      holds: {args: {order_id: A}, seen: {order: {A: {status: pending}}}}
      breaks:
        - {args: {order_id: A}, seen: {order: {A: {status: pending (item modified)}}}}
        - {args: {order_id: B}, seen: {order: {A: {status: pending}}}}

  - name: delivered-only
    description: Only a delivered order can be returned or exchanged.
    tools: [return_delivered_order_items, exchange_delivered_order_items]
    that: order.status == 'delivered'

  - name: items-changed-once
    description: An order's items can be changed or exchanged only once.
    tools: [modify_pending_order_items, exchange_delivered_order_items]
    that: '!calls.exists(c, c.tool == tool && c.args.order_id == args.order_id)'

  - name: cancellation-reason
    description: An order is cancelled because it is no longer needed or was ordered by mistake, and for no other reason.
    tools: [cancel_pending_order]
    that: args.reason in ['no longer needed', 'ordered by mistake']

  - name: another-payment-method
    description: A new payment method must differ from the original one.
    tools: [modify_pending_order_payment]
    that: args.payment_method_id != original_method

  - name: gift-card-covers-order
    description: A gift card that becomes the payment method must cover the order's total.
    tools: [modify_pending_order_payment]
    when: args.payment_method_id.startsWith('gift_card') && balance_is_known
    that: method.balance >= order.payment_history[0].amount

  - name: items-of-the-order
    description: The items must be in the order.
    tools: [modify_pending_order_items, return_delivered_order_items, exchange_delivered_order_items]
    that: has_items

  - name: one-for-one
    description: Each item is replaced by exactly one other.
    tools: [modify_pending_order_items, exchange_delivered_order_items]
    that: size(args.item_ids) == size(args.new_item_ids)

  - name: available-variant
    description: An item can be replaced only by an available item of the same product with other options.
    tools: [modify_pending_order_items, exchange_delivered_order_items]
    when: are_pairs
    that: >-
      swaps.all(s, s.new != s.old.item_id) && are_variants
      && checked_swaps.all(s, seen.product[s.old.product_id].variants[s.new].available)
    examples:
      holds:
        args: {order_id: A, item_ids: [red], new_item_ids: [blue]}
        seen: &shirts
          order: {A: {items: [{item_id: red, product_id: shirt}]}}
          product: {shirt: {variants: {red: {available: true}, blue: {available: true}, pink: {available: false}}}}
      breaks:
        - {args: {order_id: A, item_ids: [red], new_item_ids: [red]}, seen: *shirts}
        - {args: {order_id: A, item_ids: [red], new_item_ids: [pink]}, seen: *shirts}
        - {args: {order_id: A, item_ids: [red], new_item_ids: [boot]}, seen: *shirts}

  - name: gift-card-covers-difference
    description: A gift card that pays for other items must cover the difference in price.
    tools: [modify_pending_order_items, exchange_delivered_order_items]
    when: >-
      args.payment_method_id.startsWith('gift_card') && balance_is_known && are_pairs
      && size(checked_swaps) == size(swaps) && are_variants
    that: method.balance >= swaps.map(s, seen.product[s.old.product_id].variants[s.new].price - s.old.price).sum()

  - name: refund-destination
    description: A return is refunded to the original payment method or to a gift card that the user has.
    tools: [return_delivered_order_items]
    that: args.payment_method_id == original_method || args.payment_method_id.startsWith('gift_card')
    examples:
      holds: {args: {order_id: A, payment_method_id: gift_card_1}}
      breaks:
        args: {order_id: A, payment_method_id: paypal_1}
        seen: {order: {A: {payment_history: [{payment_method_id: credit_card_1}]}}}

  - name: transfer-before-notice
    description: The user is told of a transfer only after the call that makes it.
    when: text.contains('YOU ARE BEING TRANSFERRED')
    that: calls.exists(c, c.tool == 'transfer_to_human_agents')

  - name: notice-after-transfer
    description: After a transfer, the user gets the fixed notice.
    when: calls.exists(c, c.tool == 'transfer_to_human_agents')
    that: text.contains('YOU ARE BEING TRANSFERRED TO A HUMAN AGENT. PLEASE HOLD ON.')
    on_miss: review
