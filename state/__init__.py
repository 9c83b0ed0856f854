"""Typed graph state, its reducers and the run's context."""
