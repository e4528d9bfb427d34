"""The History view, and noticing runs that others start. `rows` searches and sorts, without Qt."""
