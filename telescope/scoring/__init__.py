"""From a post to its score: the pipeline, the parts and their combiner."""
