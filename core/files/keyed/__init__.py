"""Files whose rows are a key and then numbers or text: record files, and text vectors.

`detection` and `headers` tell from the first lines the `row_format` of one. `blocks` reads the
rows, with the native loops of `scanning`. Only those two load numba.
"""
