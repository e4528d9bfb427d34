"""The numba engine: gensim's models, trained by vector code of our own. docs/engine.md explains it.

    numba_engine, inference      what the rest of Fullbore calls
    pool, parts                  the workers with their own memory, and their queue
    network, sharing             tables made from the model, and how workers share its rows
    state                        all of that as compiled code sees it
    compiling                    the machine code for one variant of the settings, which is written by
    loop                         a worker's epoch, with
    sampling, fetching           which words are trained, and with which rows
    predicting, steps            what is learnt from each, and its arithmetic
    codegen, simd                in terms of these values, loops and vectors

It uses llvmlite, which is numba's code generator, and imports it only on use.
"""

from .inference import infer, infer_quietly
from .numba_engine import NumbaEngine, sample_loss

__all__ = ["NumbaEngine", "infer", "infer_quietly", "sample_loss"]
