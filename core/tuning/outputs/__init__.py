"""Checking that more workers give the same answer.

The supervisor compares each whole trial's output with the first one's (`files`, `lines`), and records the
places that differ. `verdict` tells from those records alone what depends on the count and what varies anyway.
"""
