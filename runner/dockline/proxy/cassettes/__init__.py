"""Recording what a case got from its model and its tools, and running it again from that."""
