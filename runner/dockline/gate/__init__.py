"""A run against another: a stored baseline's results, and the base commit's gate."""
