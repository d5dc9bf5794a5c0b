version: 1
name: agents-sdk-billing
tools:
  transfer_to_billing: {effect: read}
  list_invoices: {effect: read}
  get_invoice: {effect: read, sourced: [invoice_id]}
  issue_credit: {effect: write, roles: [finance], sourced: [invoice_id, {field: amount, as: number}]}
tenancy: {fields: [tenant]}
# OpenAI's API cannot mark a result as an error, so this matches the app's own words for one.
error_result: '^Error:'
