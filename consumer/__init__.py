"""The Kafka service, replay and the demo."""
