import sys
from pathlib import Path

from sklearn.ensemble import ExtraTreesClassifier
from sklearn.feature_extraction.text import TfidfVectorizer

lines = Path("text.txt").read_text().splitlines()[:20_000]
x = TfidfVectorizer(ngram_range=(1, 2), max_features=300).fit_transform(lines)
y = [len(line) % 2 for line in lines]
print(ExtraTreesClassifier(20, max_depth=12, n_jobs=int(sys.argv[1])).fit(x, y).n_classes_)
