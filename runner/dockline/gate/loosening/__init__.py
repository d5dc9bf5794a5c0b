"""Where the gate is looser than at the base commit, and what passes thanks to that."""
