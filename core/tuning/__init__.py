"""Finding the worker count: which trials to run, how to time one, and what they say together.

All of it is pure: times and counts come in as arguments. May import `runs`.
"""
