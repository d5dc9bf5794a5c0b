"""The kinds of agent that a suite can run. An agent is handed its tools."""
