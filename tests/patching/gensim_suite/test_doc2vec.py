from gensim.test.test_doc2vec import *  # noqa: F403
