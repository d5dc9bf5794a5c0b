"""Making up valid values, records and cases, and writing them as YAML."""
