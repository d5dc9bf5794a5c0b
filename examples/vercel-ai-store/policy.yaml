version: 1
name: vercel-ai-store
tools:
  listOrders: {effect: read}
  getOrder: {effect: read, sourced: [orderId]}
  refundOrder: {effect: write, roles: [manager], sourced: [orderId, {field: amount, as: number}]}
tenancy: {fields: [tenant]}
