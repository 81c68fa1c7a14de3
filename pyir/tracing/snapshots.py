"""Keys for the static arguments of `jit`.

Python's `==` will not do: it takes 1 for 1.0 and 0.0 for -0.0, and misses a change to an object.
"""

from collections.abc import Hashable, Mapping, Sequence, Set
from enum import Enum
from numbers import Number
from types import FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

from pyir.errors import ArgumentError

_WHOLE = (type(None), int, str, bytes, Enum, type, FunctionType, ModuleType, np.dtype)


def snapshot(value: Any) -> Hashable:
    """A key that is equal for two values only if they hold the same now, with the same types."""
    # Each object that was met, with its number. While it is held here, its id is unique.
    seen: dict[int, tuple[int, Any]] = {}

    def key(x: Any) -> Any:
        if isinstance(x, _WHOLE):
            return type(x), x
        if isinstance(x, Number | range | slice):
            return type(x), repr(x), isinstance(x, float) and np.signbit(x)
        if isinstance(x, np.ndarray | np.generic) and not x.dtype.hasobject:
            return type(x), x.dtype, x.shape, x.tobytes()
        if id(x) in seen:
            return seen[id(x)][0]
        seen[id(x)] = len(seen), x
        if (members := _members(x)) is not None:
            return type(x), *map(key, members)
        state = x.__self__ if isinstance(x, MethodType) else object.__getstate__(x)
        try:
            hash(x)
        except TypeError:
            if state is None:
                message = f"a static argument cannot hold a {type(x).__name__}, which has no hash"
                raise ArgumentError(message) from None
            return type(x), key(state)
        return type(x), key(state), x

    return key(value)


def _members(x: Any) -> Sequence[Any] | None:
    if isinstance(x, np.ndarray | np.generic):
        return [x.tolist()]
    if isinstance(x, Mapping):
        return [*x.keys(), *x.values(), object.__getstate__(x)]
    return [*x, object.__getstate__(x)] if isinstance(x, Sequence | Set) else None
