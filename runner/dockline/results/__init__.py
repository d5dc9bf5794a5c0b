"""Assembling, storing, comparing and merging the results of runs."""
