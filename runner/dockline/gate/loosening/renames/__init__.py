"""Finds the names that a change replaced, and gives the base today's names, so that only real changes are left."""
