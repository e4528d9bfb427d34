"""What the word2vec, doc2vec and fasttext jobs share."""

from .spec import TrainingJob, switch

__all__ = ["TrainingJob", "switch"]
