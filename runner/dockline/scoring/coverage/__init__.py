"""Counts how much each clause of a policy judged, so that a clause which looked at nothing can be reported."""
