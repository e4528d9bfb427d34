"""The record of a run: its events, the file that holds them, and the trials that they add up to.

May import `storage` and the layer below it.
"""
