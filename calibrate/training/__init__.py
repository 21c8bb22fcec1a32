"""Trains the adapters and heads that profiles load."""
