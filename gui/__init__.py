"""The window. Widgets draw and `fullbore.core` decides: nothing here measures, judges or runs a job itself.

The import contracts in `pyproject.toml` name the few packages of the core that it may use.
"""
