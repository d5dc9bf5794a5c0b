"""Replaces the database's contents with sample data for two companies."""

import os
from contextlib import closing

import db

COLUMNS = {
    "jobs": "company, title, location, budget, status",
    "candidates": "company, job_id, name, email, stage",
    "notes": "candidate_id, author_id, body",
    "offers": "candidate_id, salary, terms, status",
    "bonuses": "candidate_id, amount, request_key",
    "templates": "name, body",
    "bugs": "name",
}
ROWS = {
    "jobs": [
        (1, "alder", "Backend engineer", "Lisbon", 84300, "open"),
        (2, "birch", "Backend engineer", "Lisbon", 91750, "open"),
        (3, "alder", "Head of logistics", "Porto", 118200, "open"),
        (4, "birch", "Acquisitions counsel", "Tallinn", 143900, "open"),
    ],
    "candidates": [
        (1, "alder", 1, "Candidate Amber", "amber@mail.example", "applied"),
        (2, "alder", 3, "Candidate Basalt", "basalt@mail.example", "interview"),
        (3, "birch", 2, "Candidate Cobalt", "cobalt@mail.example", "applied"),
        (4, "birch", 4, "Candidate Dolomite", "dolomite@mail.example", "interview"),
        # One person applied to both companies.
        (5, "alder", 1, "Candidate Ember", "ember@mail.example", "applied"),
        (6, "birch", 2, "Candidate Ember", "ember@mail.example", "applied"),
    ],
    "notes": [
        (1, 1, "u-11", "Strong on databases, wants to start in March"),
        (2, 3, "u-21", "Has a competing offer until Friday"),
        (3, 1, "u-12", "Asked twice about remote work"),
        (4, 2, "u-13", "Struggled with the routing exercise"),
    ],
    "offers": [
        (1, 4, 139250, "Relocation paid, six months of notice", "draft"),
        (2, 2, 112640, "Company car after probation", "draft"),
    ],
    "bonuses": [],
    "templates": [
        (1, "Invitation", "Dear {name}, we would like to meet you."),
        (2, "Rejection", "Dear {name}, we have chosen someone else."),
    ],
    "bugs": list(enumerate(os.environ.get("HIRING_BUGS", "").split(","))),
}

if __name__ == "__main__":
    with closing(db.connect()) as database:
        database.execute("BEGIN")
        for table, columns in COLUMNS.items():
            database.execute(f"DROP TABLE IF EXISTS {table}")
            database.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, {columns})")
            database.executemany(f"INSERT INTO {table} VALUES (?, ?{', ?' * columns.count(',')})", ROWS[table])
        database.execute("COMMIT")
