"""The causes that a finding can name."""

from enum import StrEnum


class Cause(StrEnum):
    """Each has its rule in `diagnosis/causes`, in a file of the same name.

    An idle core goes to the first cause in this list that fits. A finding's `cause` is a plain string, since
    a job, or a later version of Fullbore, may report one that is not here.
    """

    WRONG_DATA = "wrong-data"
    THROTTLED = "throttled"
    NOISE = "noise"
    UNKNOWN = "unknown"
    MEMORY = "memory"
    DISK = "disk"
    GIL = "gil"
    OVERHEAD = "overhead"
    OVERSUBSCRIBED = "oversubscribed"
    STARVED = "starved"
    IMBALANCE = "imbalance"
    SERIAL = "serial"
    WAITING = "waiting"
    CONTENTION = "contention"
    SCALES = "scales"


NO_FAULT = frozenset({Cause.SCALES, Cause.UNKNOWN})  # these leave nothing to fix
