"""A tool service that a YAML file describes, and that runs in this process."""
