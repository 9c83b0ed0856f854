"""Conversations in a database: their owners, turn order, transcripts and paused state."""
