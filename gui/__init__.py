"""The window. Widgets draw and `fullbore.core` decides: nothing here measures, judges or runs a job itself.

It may import any of the core's layers except `cli`, and never gensim, numba or torch.
"""
