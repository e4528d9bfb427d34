"""The causes that a finding can name."""

from enum import StrEnum


class Cause(StrEnum):
    """Each has its rule in `diagnosis/causes`, in a file of the same name.

    An idle core goes to the first cause in this list that fits. A finding's `cause` is a plain string, since
    a job, or a later version of Fullbore, may report one that is not here.
    """

    WRONG_DATA = "wrong-data"
    THROTTLED = "throttled"
    GIL = "gil"
    NOISE = "noise"
    MEMORY = "memory"
    DISK = "disk"
    OVERHEAD = "overhead"
    OVERSUBSCRIBED = "oversubscribed"
    UNKNOWN = "unknown"
    STARVED = "starved"
    IMBALANCE = "imbalance"
    SLOW_CODE = "slow-code"
    SERIAL = "serial"
    WAITING = "waiting"
    ALREADY_PARALLEL = "already-parallel"
    SPINNING = "spinning"
    CONTENTION = "contention"
    START_UP = "start-up"
    SCALES = "scales"


NO_FAULT = frozenset({Cause.SCALES, Cause.ALREADY_PARALLEL, Cause.UNKNOWN})  # these leave nothing to fix
