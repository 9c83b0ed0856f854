"""Typed model access."""
