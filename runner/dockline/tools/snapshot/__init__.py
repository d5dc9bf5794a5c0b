"""Works out, from a snapshot of a real service, which values belong to other tenants."""
