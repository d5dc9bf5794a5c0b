"""Loads the YAML and JSON files that users write, and reports each error with its line."""
