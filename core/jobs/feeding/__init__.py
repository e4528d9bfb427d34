"""The work of the `chunks` and `records` jobs, which feed a simulated training step and audit what arrives.

`spec` and `step` import nothing heavy.
"""
