"""`patch_gensim`: gensim's own classes, with their slow steps done by Fullbore. docs/patch.md is the manual.

    switch        which methods are replaced, and putting them back
    counting      the scan of a corpus for its vocabulary
    preparing     from the counts to the tables and the first weights; FastText's n-grams
    epochs        one epoch of `train`, on the numba engine
    reading       a corpus as the engine's arrays, and telling whether it has changed

Only inner steps are replaced. gensim's constructors, `build_vocab`, `train` and `load` still run, so the
checks, callbacks and exceptions are its own. Each replacement takes gensim's method as its first argument.
May import `training` and what lies below it.
"""

from .switch import patch_gensim, unpatch_gensim

__all__ = ["patch_gensim", "unpatch_gensim"]
