"""Whether the user's words consent to a call, for the rule unconfirmed-write."""
