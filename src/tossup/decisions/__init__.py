"""Decisions made from a forecast: bets and the allocation of a budget."""
