"""Estimation of the model's parameters from past elections."""
