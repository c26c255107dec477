"""The verbs that both the command line and Python users call."""
