"""Forecast directories, result directories and parameter files."""
