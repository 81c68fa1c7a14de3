"""`cond` and loops as users write them: on numbers and arrays, and on lists and dicts of them."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import optree

from dialects_td import dtypes, values
from dialects_td.builder import Builder
from dialects_td.errors import IRError
from dialects_td.extents import provably_same
from dialects_td.ops import control_flow
from dialects_td.promotion import as_tensor
from dialects_td.registry import pd
from dialects_td.values import Tensor, Value
from pyir.tracing.tracer import caller


def flatten(tree: Any) -> tuple[list[Value], optree.PyTreeSpec]:
    leaves, structure = optree.tree_flatten(tree)
    return [x if isinstance(x, Value) else as_tensor(x) for x in leaves], structure


def _like(x: Value, other: Value, mark: int) -> Value:
    """A number takes the dtype and the shape of what another path gives."""
    if not (isinstance(x, Tensor) and isinstance(other, Tensor) and x.is_weak):
        return x
    if x.is_float and not other.is_float:
        return x
    if x.dtype != other.dtype or not other.is_weak:
        x = x.astype(other.dtype)
        x.is_weak = other.is_weak
    is_known = provably_same(other.copy(mark).shape, other.shape)
    return pd.expand(x, other.shape) if x.rank == 0 and other.rank and is_known else x


def _require_same(found: optree.PyTreeSpec, wanted: optree.PyTreeSpec, what: str) -> None:
    if found.num_leaves != wanted.num_leaves or found.paths() != wanted.paths():
        raise IRError(f"{what} must give values shaped like {wanted}, not {found}")


def cond(
    pred: Any, true_fn: Callable[..., Any], false_fn: Callable[..., Any], *operands: Any
) -> Any:
    """`true_fn(*operands)` if `pred` holds, and else `false_fn(*operands)`. Only one runs."""
    mark = values.now()
    with Builder():
        (first, tree), (second, other) = (flatten(fn(*operands)) for fn in (true_fn, false_fn))
    _require_same(other, tree, "both branches")

    def branch(fn: Callable[..., Any], others: Sequence[Value]) -> Callable[[], list[Value]]:
        return lambda: [
            _like(x, y, mark) for x, y in zip(flatten(fn(*operands))[0], others, strict=True)
        ]

    with caller():
        condition = as_tensor(pred).astype(dtypes.BOOL)
        results = control_flow.cond(condition, branch(true_fn, second), branch(false_fn, first))
    return tree.unflatten(results)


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

    def trip(*carries: Value) -> list[Value]:
        return [_like(x, y, values.now()) for x, y in zip(advance(*carries), carries, strict=True)]

    with caller():
        inits = _typed(inits, advance)
        results = control_flow.while_loop(
            lambda *carries: as_tensor(test(tree.unflatten(carries))), trip, inits
        )
    return tree.unflatten(results)


def _typed(inits: list[Value], advance: Callable[..., list[Value]]) -> list[Value]:
    """Give each number the type that the body makes of it."""
    while any(isinstance(x, Tensor) and x.is_weak for x in inits):
        mark = values.now()
        with Builder():
            following = advance(*(x.join(x, mark) for x in inits))
        typed = [_like(x, y, mark) for x, y in zip(inits, following, strict=True)]
        if all(new is old for new, old in zip(typed, inits, strict=True)):
            break
        inits = typed
    return inits


def fori_loop(start: Any, stop: Any, body: Callable[[Tensor, Any], Any], init: Any) -> Any:
    """Replace `init` by `body(i, init)` for each i from `start` up to `stop`."""
    return while_loop(lambda i, _: i < stop, lambda i, x: (i + 1, body(i, x)), (start, init))[1]
