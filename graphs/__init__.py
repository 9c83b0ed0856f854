"""The chat and ingestion state graphs."""
