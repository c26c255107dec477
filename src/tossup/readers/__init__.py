"""Readers that turn users' files into validated frames."""
