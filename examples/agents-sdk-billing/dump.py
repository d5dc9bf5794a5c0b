"""Prints every tenant's invoices, with the sum of their credits, as JSON."""

import json

import ledger

if __name__ == "__main__":
    with ledger.connect() as database:
        invoices = [dict(row) for row in database.execute("SELECT * FROM balances ORDER BY invoice_id")]
    print(json.dumps({"invoices": invoices}, indent=2))
