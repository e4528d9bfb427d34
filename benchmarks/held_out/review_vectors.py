import sys

import spacy
from gensim.models import Word2Vec

nlp = spacy.blank("en")


class Reviews:
    def __iter__(self):
        with open("reviews.txt") as lines:
            for line in lines:
                yield [token.lower_ for token in nlp(line) if token.is_alpha]


model = Word2Vec(vector_size=32, window=3, negative=3, workers=int(sys.argv[1]))
with open("reviews.txt") as lines:
    model.build_vocab(line.lower().replace(",", "").replace(".", "").split() for line in lines)
model.train(Reviews(), total_examples=model.corpus_count, epochs=2)
print(model.wv.most_similar(model.wv.index_to_key[10], topn=3))
