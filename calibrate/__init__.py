"""Offline tooling: data, training, thresholds and reports."""
