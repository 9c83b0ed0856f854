"""Domain assistants from typed tools: the model understands and words, code decides."""
