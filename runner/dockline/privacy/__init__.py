"""Keeping secrets and redacted values out of everything that Dockline writes."""
