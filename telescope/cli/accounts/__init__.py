"""`telescope accounts`, with its table and its report."""
