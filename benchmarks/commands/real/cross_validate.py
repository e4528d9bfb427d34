import sys

from sklearn.datasets import load_digits
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier

images, digits = load_digits(return_X_y=True)
print(cross_val_score(DecisionTreeClassifier(random_state=0), images, digits, cv=8, n_jobs=int(sys.argv[1])))
