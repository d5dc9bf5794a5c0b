"""A person's decisions on what the rules cannot settle."""
