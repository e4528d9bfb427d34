"""Where users' files enter: finding them, unpacking them, decoding them, and seeing how a table is laid out.

Each fault of a file is handled here once, for every reader. Importing this package loads nothing heavy.
May import `parallel`, `storage`, `errors` and `progress`.
"""

from .compression import compression_of, content_suffix, open_binary
from .lines import limited_lines
from .paths import expand_paths
from .tables import TableLayout, find_column, sniff_table
from .text import TextForm, check_encoding, open_text, text_form

__all__ = [
    "TableLayout",
    "TextForm",
    "check_encoding",
    "compression_of",
    "content_suffix",
    "expand_paths",
    "find_column",
    "limited_lines",
    "open_binary",
    "open_text",
    "sniff_table",
    "text_form",
]
