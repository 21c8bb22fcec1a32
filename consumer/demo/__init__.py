"""The real service on a broker that lives inside the process."""
