"""Embedding models: reading every common format, and the mapped format that opens at once."""
