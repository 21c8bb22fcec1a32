"""From a JSON object to a post, an edit or a deletion. Files, Kafka and HTTP all call it."""
