"""Drawing negatives in constant time: gensim's cumulative table as an alias table (Walker, 1977)."""

import numpy as np

_CERTAIN = 2**31 - 1


def alias_table(weights: np.ndarray) -> np.ndarray:
    """For whole weights, rows of a threshold and two choices.

    Take any row and a 31-bit random number: below the threshold the first choice is drawn, else the second.
    """
    # Each row holds an equal mass. A word that is short of it is topped up from one that has too much.
    mass = int(weights.sum())
    own = weights.astype(np.int64) * len(weights)
    short, rich = np.flatnonzero(own < mass), np.flatnonzero(own >= mass)
    needed, spare = np.cumsum(np.append(0, mass - own[short])), np.cumsum(own[rich] - mass)
    others = np.arange(len(weights))
    others[short] = rich[spare.searchsorted(needed[:-1], "right")]
    # A rich word serves its last short one in full, and the next rich word makes up what that took from it.
    own[rich] = mass - (needed[needed.searchsorted(spare)] - spare)
    others[rich[:-1]] = rich[1:]
    thresholds = np.minimum(np.rint(own / mass * 2**31), _CERTAIN)
    return np.column_stack([thresholds, np.arange(len(weights)), others]).astype(np.int32)
