"""One file or folder for each kind of job, named after the kind, with all that only it uses.

The file, or the folder's `__init__`, holds one `JobSpec` tagged with that name, and imports nothing heavy.
"""
