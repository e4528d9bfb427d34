"""Text for training: read once from files or from memory, and kept in the cache as arrays of word numbers.

`sources` and `formats` turn input into documents, `encoded` stores them, and `Corpus` ties the two together.
May import `intake`, `parallel`, `storage`, `errors` and `progress`. gensim is imported only on use.
"""

from .corpus import Corpus, as_corpus
from .sources import check_files

__all__ = ["Corpus", "as_corpus", "check_files"]
