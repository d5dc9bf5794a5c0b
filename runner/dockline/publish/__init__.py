"""Posts a finished report to GitHub. It runs nothing, and reads no suite."""
