"""Measuring a process tree from outside, cheaply, and without root.

`sampler` turns the raw readings of `linux`, or of `portable` elsewhere, into samples. May import `runs`.
"""
