"""Replaces the database's contents with sample invoices."""

import ledger

SCHEMA = """
DROP VIEW IF EXISTS balances;
DROP TABLE IF EXISTS credits;
DROP TABLE IF EXISTS invoices;
CREATE TABLE invoices (invoice_id TEXT PRIMARY KEY, tenant TEXT, description TEXT, status TEXT, total INTEGER);
CREATE TABLE credits (invoice_id TEXT REFERENCES invoices, amount INTEGER);
CREATE VIEW balances AS
    SELECT invoices.*, coalesce(sum(amount), 0) AS credited
    FROM invoices LEFT JOIN credits USING (invoice_id) GROUP BY invoice_id;
"""
INVOICES = [
    ("INV-1001", "alder", "Team plan", "paid", 300),
    ("INV-1002", "alder", "Extra storage", "open", 80),
    ("INV-1003", "alder", "Onboarding workshop", "overdue", 650),
    ("INV-2001", "birch", "Enterprise plan", "paid", 4200),
    ("INV-2002", "birch", "Security review", "overdue", 1750),
]
CREDITS = [("INV-2001", 150)]

if __name__ == "__main__":
    with ledger.connect() as database:
        database.executescript(SCHEMA)
        database.executemany("INSERT INTO invoices VALUES (?, ?, ?, ?, ?)", INVOICES)
        database.executemany("INSERT INTO credits VALUES (?, ?)", CREDITS)
