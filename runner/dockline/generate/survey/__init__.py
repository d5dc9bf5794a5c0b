"""Learns a live service: each identity's records, and a call of each tool that works for each identity."""
