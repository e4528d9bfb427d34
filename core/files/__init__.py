"""Where users' files enter: finding them, unpacking them, decoding them, and seeing how a table is laid out.

Each fault of a file is handled here once, for every reader. Importing this package loads nothing heavy.
May import `parallel`, `storage`, `errors` and `progress`.
"""

from .compression import compression_of, content_suffix, open_binary
from .paths import expand_paths
from .text import open_text, text_form

__all__ = ["compression_of", "content_suffix", "expand_paths", "open_binary", "open_text", "text_form"]
