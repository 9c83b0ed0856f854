"""Running one tool: its context, its last checks, its subtasks and its write record."""
