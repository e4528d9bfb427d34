"""The Model view: the nearest words and documents of an embedding model, as the user types."""
