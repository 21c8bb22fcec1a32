"""Judges accounts on the evidence topic, with Quix Streams keeping the state."""
