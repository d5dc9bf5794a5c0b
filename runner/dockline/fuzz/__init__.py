"""Generating cases from a suite, to find the failures that nobody wrote a case for."""
