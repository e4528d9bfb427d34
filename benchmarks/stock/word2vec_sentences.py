import sys

from gensim.models import Word2Vec
from gensim.utils import simple_preprocess


class Sentences:
    def __iter__(self):
        with open("tenth.txt") as file:
            for line in file:
                yield simple_preprocess(line)


print(len(Word2Vec(Sentences(), vector_size=32, epochs=7, workers=int(sys.argv[1])).wv))
