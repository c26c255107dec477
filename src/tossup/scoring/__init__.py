"""Scoring of forecasts against results. docs/scoring.md describes the metrics.

`alignment` joins a forecast file to the results, `predictive` gives the joint distribution of the
aligned races, the `compute_*` functions return the metrics, and `scores` gathers them in a
`ScoreResult` for each forecast. This package imports no forecasting model.
"""
