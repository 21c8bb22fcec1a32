"""The Kafka clients: their options, their errors, and reading and writing with them."""
