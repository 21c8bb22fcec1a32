"""`telescope review`, with its table and the page in which a moderator works."""
