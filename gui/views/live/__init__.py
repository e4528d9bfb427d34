"""The Live view: one trial, as it runs or afterwards."""
