"""Offline tooling: data, training, thresholds and reports."""

from telescope.moves import forward_moved_names

forward_moved_names(__name__)
