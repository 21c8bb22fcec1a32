"""Detects machine-generated text. Importing this loads no model library and configures nothing."""

from telescope.detector import Detector
from telescope.errors import UserError
from telescope.post import Post
from telescope.verdict import Source, Verdict

__all__ = ["Detector", "Post", "Source", "UserError", "Verdict"]
