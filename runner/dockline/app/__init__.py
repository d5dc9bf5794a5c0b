"""One function for each command. Those that give a verdict all go through `pipeline`."""
