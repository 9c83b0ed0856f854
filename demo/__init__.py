"""A genetics helpdesk."""
