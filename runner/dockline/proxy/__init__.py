"""The model proxy, which stands between an agent and its model's API."""
