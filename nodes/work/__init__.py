"""The work that a request stands for: its calls, their runs, and what each waits for."""
