"""Comparing text and JSON values. Knows nothing of traces or policies."""
