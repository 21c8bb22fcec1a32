"""The consumer service. Start at `loop.py`."""

from telescope.moves import forward_moved_names

forward_moved_names(__name__)
