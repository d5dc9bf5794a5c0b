"""The check that runs after every reader: whatever looks like a call, a result or a reply must be in the trace.

`vocabulary` says what keys and type tags mean, `shapes` searches a recording with it, and `ledger` compares what was
found with what the reader gave.
"""
