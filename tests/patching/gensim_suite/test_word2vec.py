from gensim.test.test_word2vec import *  # noqa: F403
