"""What every long-running command shares: one process shell, and one host of the detector."""
