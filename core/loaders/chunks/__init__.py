"""`ChunkedDataset`.

An epoch is one sequence of all rows (`order`), of which each rank and DataLoader worker takes a stretch
(`shares`). `stream` turns a stretch into batches (`arrays`) on a few threads (`threads`).
"""
