"""The models that the numba engine is timed on. Parameters that are not named are gensim's defaults."""

from dataclasses import dataclass, field
from typing import Any

from gensim.models import Doc2Vec, FastText, Word2Vec

from fullbore.core import Corpus
from fullbore.core.training.vocabulary import ensure_vocabulary


@dataclass(frozen=True)
class Case:
    kind: Any
    target: float  # times the speed of gensim
    settings: dict[str, Any] = field(default_factory=dict)

    def untrained(self, corpus: Corpus, size: int) -> Any:
        model = self.kind(vector_size=size, **self.settings)
        ensure_vocabulary(model, corpus.encoded)
        return model


_TREE = {"hs": 1, "negative": 0}
CASES = {
    "skipgram": Case(Word2Vec, 12, {"sg": 1}),
    "cbow": Case(Word2Vec, 8),
    "dbow": Case(Doc2Vec, 6, {"dm": 0}),
    "dm": Case(Doc2Vec, 6),
    "concat": Case(Doc2Vec, 3, {"dm_concat": 1}),
    "fasttext-skipgram": Case(FastText, 6, {"sg": 1}),
    "fasttext-cbow": Case(FastText, 6),
    "hs-skipgram": Case(Word2Vec, 2, {"sg": 1, **_TREE}),
    "hs-cbow": Case(Word2Vec, 2, _TREE),
}
