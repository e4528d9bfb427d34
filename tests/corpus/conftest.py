import pytest

from fullbore.core.corpus import documents, native_counting, storing, text


@pytest.fixture(scope="session")
def in_small_blocks():
    """`with in_small_blocks(5, native=True):` makes a few lines of text cross every kind of boundary."""

    class Patched(pytest.MonkeyPatch):
        def __init__(self, block, *, native):
            super().__init__()
            for module in (text, documents, native_counting):
                self.setattr(module, "BLOCK", block)
            self.setattr(native_counting, "_FIRST_SLOTS", 2)
            self.setattr(storing, "NATIVE_FROM_CHARACTERS", 1 if native else 10**9)

        def __enter__(self):
            return self

        def __exit__(self, *_):
            self.undo()

    return Patched
