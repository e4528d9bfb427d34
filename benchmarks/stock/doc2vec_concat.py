import sys

from gensim.models import Doc2Vec

model = Doc2Vec(
    corpus_file="tenth.txt",
    dm_concat=1,
    epochs=8,
    workers=int(sys.argv[1]),
)
print(len(model.dv))
