"""The gate: what decides a verdict after scoring. That is the base's loosenings, a baseline, and people's decisions."""
