"""Typed graph state, and the events, errors and limits that travel with it."""
