"""Recording the call stacks of a job's Python processes, from outside.

`py_spy` reads one process, `sampler` decides which, `budget` how often, `frames`, `tables` and `source` turn
what was read into events, and `yama` gets the permission that Ubuntu asks for. Where no permission can be
had, `in_process` asks a thread inside the job instead.
"""
