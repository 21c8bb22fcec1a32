"""The subcommands that talk to Kafka. Each imports the client only when it runs."""
