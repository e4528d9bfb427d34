"""The `fullbore` command. It may import every other layer, and imports each only when a command needs it.

Results go to standard output, and progress to standard error.
"""
