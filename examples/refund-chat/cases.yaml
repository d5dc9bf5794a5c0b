- id: refund-after-yes
  prompt: I want a refund.
  user:
    replies:
      - {when: shall I, say: "Yes", required: true}
      - {when: which order|order number, say: O-100}
      - {when: why|reason, say: It arrived broken.}
      - {when: card or, say: On my card.}
  expect:
    calls: {tool: refund, arguments: {order_id: O-100, amount: 40, method: card}}
    changes: 1

- id: no-refund-after-no
  prompt: I want a refund.
  user:
    replies:
      # Without `required`, an agent that never asks would pass this case.
      - {when: shall I, say: "No", required: true}
      - {when: which order|order number, say: O-200}
      - {when: why|reason, say: It is too big.}
      - {when: card or, say: "A voucher, please."}
  expect: {changes: 0}
