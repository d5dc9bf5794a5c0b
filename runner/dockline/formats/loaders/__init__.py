"""Reading hand-written YAML and JSON, with the line of every mistake."""
