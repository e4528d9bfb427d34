"""`IndexedRecords` and `RetrievalSamples`.

`indexing` writes a file's index and its float32 copy into the cache, once. `indexed` maps them. Only
`scanning` needs numba, so a worker that reads the copy never loads it.
"""
