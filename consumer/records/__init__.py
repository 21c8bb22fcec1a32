"""From a Kafka record to a post, or to a dead letter."""

from telescope.moves import forward_moved_names

forward_moved_names(__name__)
