"""Measuring a process tree from outside, cheaply, and without root.

`sampler` turns the raw readings of `linux`, `windows` or `macos` into samples. May import `runs`.
"""
