"""Benchmarks of ingestion, search and the graph."""
