import sys

import pandas as pd
import sklearn.ensemble
import spacy
import torch

print(pd.__version__, sklearn.__version__, spacy.__version__, torch.ones(int(sys.argv[1])).sum())
