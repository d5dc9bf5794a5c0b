"""Access to the machine that a run happens on: environment variables, child processes and HTTP requests."""
