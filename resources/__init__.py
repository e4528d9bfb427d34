"""Themes and icons, as data files."""
