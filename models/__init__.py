"""Whatever turns text into tokens, vectors or scores."""
