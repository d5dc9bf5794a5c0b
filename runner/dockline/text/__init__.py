"""Matching of text and JSON values. It knows nothing of traces or policies."""
