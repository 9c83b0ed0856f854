"""The nodes of the graphs, one in each file."""
