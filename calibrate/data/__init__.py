"""Labelled examples: reading, splitting and scoring them."""

from telescope.moves import forward_moved_names

forward_moved_names(__name__)
