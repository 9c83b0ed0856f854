"""The turn in progress: its settings, its beginning and end, and its model steps."""
