"""From a Kafka record to a post, or to a dead letter."""
