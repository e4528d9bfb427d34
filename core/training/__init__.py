"""Training gensim's Word2Vec, Doc2Vec and FastText models on a `Corpus`, exactly and on every core.

`run` checks the settings, builds the vocabulary, and drives one of its `ENGINES` epoch by epoch.
May import `corpus`, `vectors` and what lies below them. gensim is imported only on use.
"""

from .epochs import Training
from .run import train

__all__ = ["Training", "train"]
