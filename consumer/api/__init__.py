"""The detector over HTTP: `telescope serve`."""
