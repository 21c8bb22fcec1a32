"""How good a profile, or a file of verdicts, is."""
