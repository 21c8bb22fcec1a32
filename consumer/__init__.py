"""The Kafka service, replay and the demo."""

from telescope.moves import forward_moved_names

forward_moved_names(__name__)
