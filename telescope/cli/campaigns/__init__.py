"""The command `campaigns`: its files, its table and its report."""
