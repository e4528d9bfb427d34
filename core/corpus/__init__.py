"""Text for training: read once from files or from memory, and kept in the cache as arrays of word numbers.

    corpus, previews             `Corpus`, and a quick look at its start
    reading, splitting           the options, and what a word is
    sources                      where documents come from, and which reader a file needs
    text, tables, frames         the readers: of plain text, and of tables in files and in memory
    documents                    the batches in which documents travel
    counting, native_counting    words to numbers, in Python or by `kernels` on all cores
    storing, encoded             writing a cache entry, and mapping it

May import `files`, `parallel`, `storage` and the base modules. gensim and numba are imported only on use.
"""

from .corpus import Corpus, as_corpus
from .previews import Preview, PreviewDocument, check_files, preview

__all__ = ["Corpus", "Preview", "PreviewDocument", "as_corpus", "check_files", "preview"]
