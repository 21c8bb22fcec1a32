"""Logs, metrics, and the state of health that the probes report."""
