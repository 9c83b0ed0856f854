"""From what the user wrote to tool calls and values that the user really gave."""
