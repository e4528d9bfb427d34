import sys

from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

x, y = make_classification(8000, 30, random_state=0)
forest = RandomForestClassifier(80, n_jobs=int(sys.argv[1]), random_state=0).fit(x, y)
print(forest.score(x[:100], y[:100]))
