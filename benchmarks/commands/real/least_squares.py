import numpy as np

table = np.random.default_rng(0).normal(size=(5000, 1200))
for ridge in (0.1, 1, 10, 100):
    weights = np.linalg.solve(table.T @ table + ridge * np.eye(1200), table.T @ np.sin(table[:, 0]))
    print(ridge, weights.sum())
