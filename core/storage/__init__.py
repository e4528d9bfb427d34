"""Files that must not be lost or half written: Fullbore's folders, locks, atomic writes and the one cache.

May import `errors` and `units`.
"""
