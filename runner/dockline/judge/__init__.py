"""The advisory judge. It reads a finished run and returns opinions, and nothing that it does can alter that run."""
