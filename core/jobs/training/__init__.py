"""What the word2vec, doc2vec, fasttext and infer jobs share. Only `saving` imports anything heavy."""

from .reading import CorpusJob, CorpusPaths, check_apart, corpus_paths
from .spec import TrainingJob, switch

__all__ = ["CorpusJob", "CorpusPaths", "TrainingJob", "check_apart", "corpus_paths", "switch"]
