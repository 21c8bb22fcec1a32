"""The consumer service. Start at `loop.py`."""
