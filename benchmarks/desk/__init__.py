"""Whole support conversations, on the tasks of τ-bench and τ²-bench."""
