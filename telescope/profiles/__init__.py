"""The stored format of a profile, and the built-in profiles."""
