"""Scoring: the rules, the view of a trace that they share, and the scorer that applies them."""
