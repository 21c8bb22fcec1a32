"""Teaches a profile one campaign, from the posts that moderators have decided."""
