"""Evidence over an author's posts. It is arithmetic on verdicts, and loads no model."""

from telescope.accounts.formats import AccountReset, AccountVerdict
from telescope.accounts.in_memory import Accounts

__all__ = ["AccountReset", "AccountVerdict", "Accounts"]
