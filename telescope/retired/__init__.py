"""Released code that Telescope no longer calls. `telescope.moves` leads old imports here."""
