"""What counts as support for each kind of value."""
