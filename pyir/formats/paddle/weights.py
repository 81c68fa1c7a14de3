"""The `.pdiparams` file: one record for each parameter, in order of name, with no names."""

import math
import struct
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from pyir import files
from pyir.errors import LoadError
from pyir.runtime import transfers
from pyir.runtime.signature import TensorSpec

_HEADER = struct.Struct("<IQIi")  # Version, LoD levels, tensor version, size of the description.
_LONGEST_DESCRIPTION = 1024
_DTYPE_NAMES = {
    0: "bool",
    1: "int16",
    2: "int32",
    3: "int64",
    4: "float16",
    5: "float32",
    6: "float64",
    20: "uint8",
    21: "int8",
    22: "bfloat16",
    23: "complex64",
    24: "complex128",
}


def read(file: Path, specs: Sequence[TensorSpec]) -> dict[str, NDArray[Any]]:
    return dict(records(file, specs))


def records(file: Path, specs: Sequence[TensorSpec]) -> Iterator[tuple[str, NDArray[Any]]]:
    """Each parameter is read when it is asked for."""
    try:
        with files.reading(file, "weights") as (stream, size):
            yield from ((spec.name, _record(stream, spec, size)) for spec in specs)
            if stream.read(1):
                raise ValueError(f"it holds more than the program's {len(specs)} parameters")
    except ValueError as error:
        raise LoadError(f"{file}: the weights do not match the program: {error}") from None


def _record(stream: BinaryIO, spec: TensorSpec, file_size: int) -> NDArray[Any]:
    def require(count: int) -> int:
        if stream.tell() + count > file_size:
            raise ValueError(f"the file ends before the end of {spec.name!r}")
        return count

    *zeros, size = _HEADER.unpack(stream.read(require(_HEADER.size)))
    if any(zeros) or not 0 < size <= _LONGEST_DESCRIPTION:
        raise ValueError(f"there is no tensor where {spec.name!r} should start")
    # The description is a protobuf whose fields are the dtype and then each extent.
    code, *shape = _varints(stream.read(require(size)))[1::2] or [-1]
    dtype = _DTYPE_NAMES.get(code, f"dtype {code}")
    if (dtype, tuple(shape)) != (spec.dtype.name, spec.shape):
        raise ValueError(f"the program needs {spec}, but the file has {dtype}{shape} there")
    buffer = transfers.aligned_bytes(require(math.prod(shape) * spec.dtype.itemsize))
    stream.readinto(buffer)  # type: ignore[attr-defined]
    return np.ndarray(shape, spec.dtype, buffer)


def _varints(content: bytes) -> list[int]:
    numbers, number, shift = [], 0, 0
    for byte in content:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            numbers.append(number)
            number = shift = 0
    return numbers


def encode(arrays: Iterable[NDArray[Any]]) -> bytes:
    """The content of a file that holds `arrays`, which come in order of name."""
    codes = {name: code for code, name in _DTYPE_NAMES.items()}
    parts = []
    for array in arrays:
        fields = [8, codes[array.dtype.name], *(x for n in array.shape for x in (16, n))]
        description = b"".join(map(_varint, fields))
        parts += [_HEADER.pack(0, 0, 0, len(description)), description, array.tobytes()]
    return b"".join(parts)


def _varint(number: int) -> bytes:
    rest = number >> 7
    return bytes([number & 0x7F | 0x80]) + _varint(rest) if rest else bytes([number])
