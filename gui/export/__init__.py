"""Saving what the window shows: a plot as a picture, the samples as a table, or the whole report."""
