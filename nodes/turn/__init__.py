"""The turn in progress: its settings, its voice and what came before it."""
