"""Learns a live service: each identity's records, and a call of each tool that works for each identity.

Start from `Survey` in `survey.py`, with a sandbox from `dockline.run.sandbox.explore`.
"""
