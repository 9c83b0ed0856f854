"""Errors, limits, the budget, tracing and the bridge to sync code."""
