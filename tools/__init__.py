"""What plugin authors write against, and the registry of their tools."""
