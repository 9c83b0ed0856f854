"""Documents, search and the knowledge graph."""
