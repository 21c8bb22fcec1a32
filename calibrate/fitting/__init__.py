"""From scores to thresholds. Runs no model."""
