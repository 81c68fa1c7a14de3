"""`jit`: a Python function that traces, compiles and runs itself."""

from collections.abc import Callable, Sequence
from functools import update_wrapper
from typing import Any

import numpy as np
import optree

import pyir
from pyir.dialects_td.core.current import BUILDER
from pyir.errors import ArgumentError
from pyir.tracing import trace_with_tree
from pyir.tracing.snapshots import snapshot


def is_tracing() -> bool:
    return BUILDER.get(None) is not None


def as_positions(argnums: int | Sequence[int], count: int) -> list[int]:
    listed = [argnums] if isinstance(argnums, int) else list(argnums)
    if not all(-count <= number < count for number in listed):
        raise ArgumentError(f"argnums is {argnums}, but the call has {count} arguments")
    return [number % count for number in listed]


def replaced(arguments: Sequence[Any], positions: Sequence[int], new: Sequence[Any]) -> list[Any]:
    changes = dict(zip(positions, new, strict=True))
    return [changes.get(i, argument) for i, argument in enumerate(arguments)]


def jit(
    fn: Callable[..., Any] | None = None,
    *,
    static_argnums: int | Sequence[int] = (),
    **options: Any,
) -> Any:
    """Compile `fn` once for each combination of dtypes, shapes and static arguments.

    It takes and returns NumPy arrays and numbers, and lists and dicts of them. `options` go to
    `pyir.compile`.
    """
    if fn is None:
        return lambda fn: jit(fn, static_argnums=static_argnums, **options)
    compiled: dict[Any, tuple[pyir.Executable, optree.PyTreeSpec]] = {}

    def call(*arguments: Any, **named: Any) -> Any:
        if is_tracing():
            return fn(*arguments, **named)
        static = as_positions(static_argnums, len(arguments)) if static_argnums != () else []
        fixed = [arguments[i] for i in static]
        traced = replaced(arguments, static, [None] * len(static)) if static else arguments
        leaves, tree, orders = _flatten([*traced, *named.values()])
        key = (tree, tuple(named), orders, *map(snapshot, fixed), *map(_kind, leaves))
        if (entry := compiled.get(key)) is None:

            def staged(*traced: Any, **named: Any) -> Any:
                return fn(*replaced(traced, static, fixed), **named)

            program, results = trace_with_tree(update_wrapper(staged, fn), traced, named)
            entry = compiled[key] = pyir.compile(program, **options), results
        return entry[1].unflatten(entry[0](*leaves))

    return update_wrapper(call, fn)


def _flatten(arguments: list[Any]) -> tuple[list[Any], optree.PyTreeSpec, tuple[Any, ...]]:
    """Also give the keys of each dict, whose order and types a tree's `==` does not see."""
    leaves, tree = optree.tree_flatten(arguments)
    if tree.num_nodes == len(leaves) + 1:  # Nothing nests.
        return leaves, tree, ()
    keys: list[Any] = []

    def note(node: Any) -> bool:
        if isinstance(node, dict):
            keys.extend(key if type(key) is str else snapshot(key) for key in node)
        return False

    optree.tree_leaves(arguments, note)
    return leaves, tree, tuple(keys)


def _kind(leaf: Any) -> Any:
    return (leaf.dtype, leaf.shape) if isinstance(leaf, np.ndarray) else type(leaf)
