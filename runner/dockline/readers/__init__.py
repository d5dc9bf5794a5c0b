"""Readers turn recorded files into traces. They know vendors; nothing above them does."""
