"""The gateway writes the trace, not the agent. It passes each call on unchanged and blocks nothing."""
