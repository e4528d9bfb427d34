"""The demos: what they are, their data, sizing them to this machine, and playing them as real runs.

The terminal and the window both drive a `DemoRunner`. This layer starts runs through `control`.
"""
