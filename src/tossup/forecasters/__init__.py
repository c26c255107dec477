"""The forecaster protocol and registry, the default model and the published models."""
