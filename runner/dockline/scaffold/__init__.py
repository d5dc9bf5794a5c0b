"""Starting a suite: the files that `dockline init` writes."""
