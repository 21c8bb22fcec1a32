"""The subcommands of the offline tooling."""
