"""Labelled examples: reading, splitting and scoring them."""
