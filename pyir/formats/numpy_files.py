"""NumPy's `.npy` and `.npz` files. They have no bfloat16, so it travels as float32."""

import io
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pyir.errors import LoadError
from pyir.runtime.signature import Array

_BFLOAT16 = np.dtype("bfloat16")


def as_npz(arrays: Iterable[tuple[str, Array]]) -> bytes:
    """`numpy.savez` cannot take every name, nor two outputs that share one."""
    content, seen, widened = io.BytesIO(), Counter[str](), []
    with zipfile.ZipFile(content, "w") as archive:
        for name, array in arrays:
            seen[name] += 1
            entry = name if seen[name] == 1 else f"{name} ({seen[name]})"
            if array.dtype == _BFLOAT16:
                widened.append(entry)
                array = array.astype(np.float32)
            with archive.open(f"{entry}.npy", "w", force_zip64=True) as stream:
                np.lib.format.write_array(stream, array)
    if widened:
        message = f".npz files have no bfloat16, so float32 holds {', '.join(widened)}, exactly"
        warnings.warn(message, stacklevel=3)
    return content.getvalue()


def read_npy(path: Path) -> Array:
    try:
        with path.open("rb") as stream:
            return np.lib.format.read_array(stream, allow_pickle=False)
    except OSError as error:
        raise LoadError(f"{path}: cannot read the file: {error.strerror}") from None
    except Exception as error:  # NumPy's parser of the header lets many kinds out.
        raise LoadError(f"{path}: not a whole .npy file of numbers: {error}") from None


def restored(array: Array, wanted: np.dtype[np.generic]) -> Array:
    """The bfloat16 array that a file stands for, if that is `wanted` and nothing is rounded."""
    if wanted != _BFLOAT16:
        return array
    if array.dtype == np.dtype("V2"):  # What `numpy.save` makes of it.
        return array.view(wanted)
    if array.dtype == np.float32 and not (array.view(np.uint32) & 0xFFFF).any():
        return array.astype(wanted)
    return array
