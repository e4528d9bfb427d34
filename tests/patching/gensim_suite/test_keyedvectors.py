from gensim.test.test_keyedvectors import *  # noqa: F403
