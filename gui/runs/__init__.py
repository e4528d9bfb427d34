"""Runs as Qt objects, with no widgets: following a run file, watching the history, and working the queue."""
