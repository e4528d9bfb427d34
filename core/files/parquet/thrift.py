"""Just enough of Thrift's compact protocol to read a parquet page header, which pyarrow does not expose."""

from typing import Any, BinaryIO

_TRUE, _FALSE, _BYTE, _I16, _I32, _I64, _DOUBLE, _BINARY = range(1, 9)
_STRUCT = 12


def read_struct(file: BinaryIO) -> dict[int, Any]:
    """The integers and structs of the struct that comes next, by field number. Other fields are None."""
    fields: dict[int, Any] = {}
    number = 0
    while tag := _byte(file):
        number = number + (tag >> 4) if tag >> 4 else _integer(file)
        fields[number] = _value(file, tag & 15)
    return fields


def _value(file: BinaryIO, kind: int) -> Any:
    if kind in (_I16, _I32, _I64):
        return _integer(file)
    if kind == _STRUCT:
        return read_struct(file)
    if kind in (_BYTE, _DOUBLE, _BINARY):
        file.seek(_unsigned(file) if kind == _BINARY else 8 if kind == _DOUBLE else 1, 1)
    elif kind not in (_TRUE, _FALSE):
        raise ValueError("a page header cannot be read")
    return None


def _integer(file: BinaryIO) -> int:
    zigzag = _unsigned(file)
    return (zigzag >> 1) ^ -(zigzag & 1)


def _unsigned(file: BinaryIO) -> int:
    value = 0
    for shift in range(0, 63, 7):
        byte = _byte(file)
        value |= (byte & 127) << shift
        if byte < 128:
            return value
    raise ValueError("a page header cannot be read")


def _byte(file: BinaryIO) -> int:
    if not (byte := file.read(1)):
        raise ValueError("the file ends inside a page header")
    return byte[0]
