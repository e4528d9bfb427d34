from gensim.models import FastText

model = FastText.load("words.model")
print(model.wv["riverbank"].shape)
