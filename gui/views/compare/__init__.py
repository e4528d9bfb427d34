"""The Compare view: runs or sweeps against a baseline. `core.results.comparison` does the judging."""
