from sklearn.datasets import make_classification
from sklearn.svm import SVC

x, y = make_classification(10_000, 40, flip_y=0.2, random_state=0)
model = SVC().fit(x, y)
print(model.n_support_)
