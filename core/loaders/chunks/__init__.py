"""`ChunkedDataset`.

An epoch is one sequence (`order`) of all the selected rows (`rows`). Each rank and DataLoader worker takes a
stretch of it (`shares`), unless accelerate does the sharing (`frameworks`). `stream` turns a stretch into
batches (`arrays`) on a few threads (`threads`).
"""
