"""From results to the words of a reply."""
