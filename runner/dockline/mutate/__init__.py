"""Breaking a suite's system on purpose, to show that its cases would go red."""
