"""The queue: jobs started from the window take turns, so that they do not disturb each other's timing.

`orders`, `waiting` and `keeping` hold the state, without Qt. `dispatcher` starts jobs; `panel` shows them.
"""
