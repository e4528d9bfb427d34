"""The models that the numba engine is timed on. Parameters that are not named are gensim's defaults."""

from dataclasses import dataclass, field
from typing import Any

from gensim.models import Doc2Vec, FastText, Word2Vec

from fullbore.core import Corpus, train
from fullbore.core.training.vocabulary import ensure_vocabulary


@dataclass(frozen=True)
class Case:
    kind: Any
    target: float  # times the speed of gensim
    settings: dict[str, Any] = field(default_factory=dict)
    has_topics: bool = False  # each document has two shared tags beside its own

    def ready(self, corpus: Corpus, size: int) -> Any:
        """A model with the corpus's vocabulary. It has trained on one line, so that its code is compiled."""
        model = self.kind(vector_size=size, **self.settings)
        ensure_vocabulary(model, corpus.encoded)
        train(model, [next(iter(corpus))], epochs=1)
        return model


_TREE = {"hs": 1, "negative": 0}
CASES = {
    "skipgram": Case(Word2Vec, 18, {"sg": 1}),
    "cbow": Case(Word2Vec, 10),
    "dbow": Case(Doc2Vec, 9, {"dm": 0}),
    "dm": Case(Doc2Vec, 9),
    "concat": Case(Doc2Vec, 2.5, {"dm_concat": 1}),
    "three-tags": Case(Doc2Vec, 4, {"dm": 0}, has_topics=True),
    "dbow-words": Case(Doc2Vec, 4, {"dm": 0, "dbow_words": 1}),
    "fasttext-skipgram": Case(FastText, 10, {"sg": 1}),
    "fasttext-cbow": Case(FastText, 10),
    "hs-skipgram": Case(Word2Vec, 2, {"sg": 1, **_TREE}),
    "hs-cbow": Case(Word2Vec, 2, _TREE),
}
