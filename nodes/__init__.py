"""The nodes of the graphs, and the functions on their edges."""
