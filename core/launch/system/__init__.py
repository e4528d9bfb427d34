"""What starting and ending processes needs from the operating system. Each file here has the same names."""

import sys

if sys.platform == "win32":
    from . import windows as system
elif sys.platform == "linux":
    from . import linux as system
else:
    from . import posix as system

__all__ = ["system"]
