"""The subcommands that need only the detector, and the options that all commands share."""
