"""The Compare view: runs or sweeps against a baseline. `core.reports.comparison` does the judging."""
