"""The machine that a run happens on: its environment, its secrets and the processes that Dockline starts."""
