import sys

from sklearn.datasets import make_classification
from sklearn.ensemble import RandomForestClassifier

X, y = make_classification(n_samples=30_000, n_features=30, n_informative=12, random_state=0)
model = RandomForestClassifier(n_estimators=76, n_jobs=int(sys.argv[1]), random_state=0)
model.fit(X[:25_000], y[:25_000])
print("accuracy", model.score(X[25_000:], y[25_000:]))
