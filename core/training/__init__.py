"""Training gensim's Word2Vec, Doc2Vec and FastText models on a `Corpus`, exactly and on every core.

    run, settings, sizing             `train`: the checks, and the choice of an engine
    vocabulary, tags, subwords        what a model needs before and after its epochs
    epochs                            the loop around any engine
    quality                           whether it went well
    engine                            what an engine is: `native`, `corpus_file` or `iterable`
    checkpoints, checkpoint_file      resuming
    evaluation, evaluation_sets       scoring word vectors

May import `corpus`, `vectors` and what lies below them. gensim and numba are imported only on use.
"""

from .epochs import Training
from .native import infer
from .run import train

__all__ = ["Training", "infer", "train"]
