"""`IndexedRecords` and `RetrievalSamples`.

`indexing` writes a file's index and its float32 copy into the cache, once. `indexed` maps them, and `text`
reads the file itself. Only parsing needs numba, so a worker that reads the copy never loads it.
"""
