from gensim.test.test_fasttext import *  # noqa: F403
