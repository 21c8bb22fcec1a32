"""Writes a generated counterpart for each human text, to train on."""
