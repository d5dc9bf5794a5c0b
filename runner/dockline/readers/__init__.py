"""Turns recorded files into traces. No layer above this one knows a vendor's trace format."""
