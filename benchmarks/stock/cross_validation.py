import sys

from sklearn.datasets import make_classification
from sklearn.ensemble import GradientBoostingClassifier
from sklearn.model_selection import cross_val_score

x, y = make_classification(2500, 20, random_state=0)
print(cross_val_score(GradientBoostingClassifier(n_estimators=40), x, y, cv=8, n_jobs=int(sys.argv[1])))
