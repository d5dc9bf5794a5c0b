"""One module for each output format. They only render."""
