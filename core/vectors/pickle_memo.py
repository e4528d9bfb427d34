"""Refusing a pickle that would make the unpickler fill gigabytes.

A pickle numbers the objects that it refers to again, and the unpickler clears a table twice as long as the
highest number. One damaged byte can make that 64 GB. It also makes room for a string or a frame of any
claimed length. It has no hook for this, and `pickletools` is many times slower than it is, so the opcodes are
passed over by one regular expression.
"""

import functools
import pickletools
import re
from pathlib import Path

from ..files import open_binary
from .byte_stream import ByteStream

_STEP_BYTES = 1 << 20
_SHORT = 40  # a longer string is stepped over in Python
# The opcodes that a count of bytes follows, and the size of that count.
_COUNTED = {
    opcode.code.encode("latin-1"): size
    for opcode in pickletools.opcodes
    if opcode.arg and (size := {-2: 1, -3: 4, -4: 4, -5: 8}.get(opcode.arg.n))
}
_PUT, _LONG_PUT, _GLOBALS, _FRAME, _STOP = b"p", b"r", (b"c", b"i"), b"\x95", b"."


def check_memo(path: Path) -> None:
    """Other damage is left for the unpickler to name."""
    with open_binary(path) as file:
        stream, frame_end = ByteStream(path, file), 0
        while ahead := stream.peek(_STEP_BYTES):
            # No object takes less than a byte, so no number is larger than its position.
            most = stream.position + len(ahead)
            harmless, at = _harmless(max(most >> 16, 1).bit_length()), 0
            while at < len(ahead):
                at = harmless.match(ahead, at).end()  # pyright: ignore[reportOptionalMemberAccess]
                code, argument = ahead[at : at + 1], ahead[at + 1 : at + 32]
                if len(ahead) == _STEP_BYTES and at > _STEP_BYTES // 2:
                    break
                if size := _COUNTED.get(code):
                    at += 1 + size + int.from_bytes(argument[:size], "little")
                elif code == _FRAME:
                    at += 9
                    frame_end = max(frame_end, stream.position + at + int.from_bytes(argument[:8], "little"))
                elif code == _PUT or (code == _LONG_PUT and len(argument) >= 4):
                    stream.skip(at, "its pickle")
                    raise stream.damage("its pickle claims more objects than it has bytes")
                elif code in (b"", _STOP) or len(ahead) < _STEP_BYTES:
                    stream.skip(max(frame_end - stream.position, 0), "its pickle")
                    return
                else:
                    stream.skip(at, "its pickle")
                    raise stream.damage("what follows is no part of a pickle")
            stream.skip(at, "its pickle")
        stream.skip(max(frame_end - stream.position, 0), "its pickle")


@functools.cache
def _harmless(high_bits: int) -> re.Pattern[bytes]:
    """Any run of opcodes but STOP, FRAME, long strings, and numbers of more than `16 + high_bits` bits."""
    by_size: dict[int, bytes] = {}
    for opcode in pickletools.opcodes:
        if (code := opcode.code.encode("latin-1")) not in (
            _PUT,
            _LONG_PUT,
            _FRAME,
            _STOP,
            *_GLOBALS,
            *_COUNTED,
        ):
            size = opcode.arg.n if opcode.arg else 0
            by_size[size] = by_size.get(size, b"") + re.escape(code)
    lines = by_size.pop(pickletools.UP_TO_NEWLINE)
    choices = [b"[%s].{%d}" % (codes, size) for size, codes in sorted(by_size.items())]
    for size in (1, 4):
        codes = b"".join(re.escape(code) for code, own in _COUNTED.items() if own == size)
        strings = (re.escape(n.to_bytes(size, "little")) + b".{%d}" % n for n in range(_SHORT))
        choices.append(b"[%s](?:%s)" % (codes, b"|".join(strings)))
    third, fourth = (min(2 ** max(bits, 0), 256) - 1 for bits in (high_bits, high_bits - 8))
    choices += [
        rb"r..[\x00-\x%02x][\x00-\x%02x]" % (third, fourth),
        rb"p\d{1,%d}\r?\n" % len(str(2 ** (16 + high_bits))),
        rb"(?:[%s]|[ci][^\n]*+\n)[^\n]*+\n" % lines,
    ]
    return re.compile(b"(?:%s)*+" % b"|".join(choices), re.DOTALL)
