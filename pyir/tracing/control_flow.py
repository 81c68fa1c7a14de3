"""`cond` and loops as users write them: on numbers and arrays, and on lists and dicts of them."""

import inspect
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import Any

import optree

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.builder import Builder
from pyir.dialects_td.core.current import current
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.dialects_td.core.nests import Nest
from pyir.dialects_td.core.promotion import as_tensor
from pyir.dialects_td.core.values import Tensor, Value
from pyir.dialects_td.core.verifier import MOST_NESTING
from pyir.dialects_td.primitives import control_flow
from pyir.tracing.tracer import caller

# The loops that enclose the code that is traced, and their builder.
_NESTS: ContextVar[dict[Builder, Nest]] = ContextVar("nests")
_DEPTH = ContextVar("depth", default=0)


@contextmanager
def deeper(depth: ContextVar[int]) -> Iterator[None]:
    token = depth.set(depth.get() + 1)
    try:
        yield
    finally:
        depth.reset(token)


def _next_level() -> AbstractContextManager[None]:
    """A function that always calls itself in a branch ends here."""
    if _DEPTH.get() == MOST_NESTING:
        raise Unsupported(f"control flow nests more than {MOST_NESTING} deep")
    return deeper(_DEPTH)


@contextmanager
def in_nest(nest: Nest) -> Iterator[None]:
    """Make the loops that are traced meanwhile members of `nest`."""
    token = _NESTS.set({current(): nest})
    try:
        yield
    finally:
        _NESTS.reset(token)


def flatten(tree: Any) -> tuple[list[Value], optree.PyTreeSpec]:
    leaves, structure = optree.tree_flatten(tree)
    return [x if isinstance(x, Value) else as_tensor(x) for x in leaves], structure


def _require_same(found: optree.PyTreeSpec, wanted: optree.PyTreeSpec, what: str) -> None:
    if found.num_leaves != wanted.num_leaves or found.paths() != wanted.paths():
        raise IRError(f"{what} must give values shaped like {wanted}, not {found}")


def cond(
    pred: Any, true_fn: Callable[..., Any], false_fn: Callable[..., Any], *operands: Any
) -> Any:
    """`true_fn(*operands)` if `pred` holds, and else `false_fn(*operands)`. Only one runs."""
    trees: list[optree.PyTreeSpec] = []

    def branch(fn: Callable[..., Any]) -> list[Value]:
        results, tree = flatten(fn(*operands))
        trees.append(tree)
        _require_same(tree, trees[0], "both branches")
        return results

    with caller(), _next_level():
        condition = as_tensor(pred).astype(dtypes.BOOL)
        results = control_flow.cond(condition, lambda: branch(true_fn), lambda: branch(false_fn))
    return trees[0].unflatten(results)


def _spreading(fn: Callable[..., Any], state: Any) -> Callable[[Any], Any]:
    """Paddle passes the members of a list as arguments. A function of one takes it whole."""
    is_whole = len(inspect.signature(fn).parameters) == 1 and "*" not in str(inspect.signature(fn))
    if isinstance(state, list | tuple) and (len(state) == 1 or not is_whole):
        return lambda members: fn(*members)
    return fn


def while_loop(cond: Callable[..., Any], body: Callable[..., Any], loop_vars: Any) -> Any:
    """Replace `loop_vars` by `body(*loop_vars)` for as long as `cond(*loop_vars)` holds."""
    test, step = _spreading(cond, loop_vars), _spreading(body, loop_vars)
    inits, tree = flatten(loop_vars)

    def advance(*carries: Value) -> list[Value]:
        state = step(tree.unflatten(carries))
        if isinstance(loop_vars, list | tuple) and not isinstance(state, list | tuple):
            state = [state]
        following, found = flatten(state)
        _require_same(found, tree, "the body")
        return following

    def holds(*carries: Value) -> Tensor:
        return as_tensor(test(tree.unflatten(carries)))

    nest = _NESTS.get({}).get(current()) or Nest()
    with caller() as place, _next_level(), in_nest(nest):
        results = control_flow.while_loop(holds, advance, inits, nest, site=str(place))
    return tree.unflatten(results)


def fori_loop(start: Any, stop: Any, body: Callable[[Tensor, Any], Any], init: Any) -> Any:
    """Replace `init` by `body(i, init)` for each i from `start` up to `stop`."""
    return while_loop(lambda i, _: i < stop, lambda i, x: (i + 1, body(i, x)), (start, init))[1]
