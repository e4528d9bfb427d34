import sys

from gensim.models import Word2Vec

model = Word2Vec(corpus_file="tenth.txt", sg=1, epochs=6, workers=int(sys.argv[1]))
print(len(model.wv))
