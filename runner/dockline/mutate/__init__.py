"""Mutation testing: breaks a suite's agent, service or policy on purpose, to show that its cases would fail."""
