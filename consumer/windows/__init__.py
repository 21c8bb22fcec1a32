"""What the service and replay do with a window of records. Start at `forward_pass.py`."""
