"""The numba engine: gensim's models, trained by vector code of our own. docs/engine.md explains it.

    numba_engine, inference      what the rest of Fullbore calls
    pool, parts                  the workers with their own memory, and their queue
    network, layers              tables made from the model
    state, records               all of that as compiled code sees it
    loop                         compiled: a worker's epoch, which calls
    sampling, fetching           which words are trained, and with which rows
    predicting, steps, simd      what is learnt from each; its arithmetic; and that as vector instructions

numba is imported only on use.
"""

from .inference import infer
from .numba_engine import NumbaEngine

__all__ = ["NumbaEngine", "infer"]
