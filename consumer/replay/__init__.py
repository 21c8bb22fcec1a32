"""Reads a bounded range of a topic, outside any consumer group."""
