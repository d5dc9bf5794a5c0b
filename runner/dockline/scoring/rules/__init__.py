"""The rules, one to a module, and the scorer that applies them."""
