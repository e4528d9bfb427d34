"""Embedding models: reading every common format, and the mapped format that opens at once.

    opening, mapped, queries, lookups         opening and querying a mapped model, without numba or gensim
    layout, keys, ngrams                      the mapped format, with numpy alone
    compact, scan_kernel                      the search over a table's compact copy
    converting, detection, *_format, writer   any other file into a mapped one
    archives, word2vec_saving                 models inside zip archives; writing word2vec's formats
    unpickling, sidecars, gensim_*            gensim's saves, in through an allow-list and out again
    batches, native_ngrams, text_rows         native loops

The package itself imports nothing, so that a server loads only the first two groups. May import `files`,
`parallel`, `storage` and the base modules. docs/vectors.md is the manual.
"""
