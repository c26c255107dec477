"""Evaluation of models on past elections: backtests, predictive checks and audits."""
