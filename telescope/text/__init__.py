"""From a post to clean text in a known language. No model is used here."""
