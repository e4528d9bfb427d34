"""The `dataset` job's program, which audits and times a user's torch dataset in the user's own Python.

That Python has torch but perhaps nothing else, so these modules import only the standard library, torch, and
those parts of Fullbore that need no more: `errors`, `progress`, `units`, `jobs.factory` and `feeding.step`.
"""
