"""The steps by which a reply to a question is read."""
