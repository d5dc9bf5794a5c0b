"""The access sweep: calls each tool as each identity, with the others' records, and judges the effects."""
