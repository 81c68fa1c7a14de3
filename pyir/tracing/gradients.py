"""`grad`, `value_and_grad` and `custom_vjp`, on Python functions."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar
from functools import partial, update_wrapper
from typing import Any

import optree

from pyir.dialects_td.core import structure
from pyir.dialects_td.core.builder import ir_of
from pyir.dialects_td.core.cotangents import checked, zeros_like
from pyir.dialects_td.core.current import current
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.nests import Nest
from pyir.dialects_td.core.scopes import Scope
from pyir.dialects_td.core.tensors import full
from pyir.dialects_td.core.values import Tensor, Value, is_differentiable
from pyir.dialects_td.primitives.control_flow import fill, finish
from pyir.dialects_td.primitives.custom_gradients import CustomVjpOp, PyLayerOp
from pyir.tracing.control_flow import deeper, flatten, in_nest
from pyir.tracing.jit import as_positions, is_tracing, jit, replaced
from pyir.tracing.tracer import caller
from pyir.transforms.autodiff.local import pullback

# How many `grad`s enclose the code that is traced, and how many custom rules.
_ORDER = ContextVar("order", default=0)
_RULE_DEPTH = ContextVar("rule_depth", default=0)
# A traced program may yet be given to `pyir.vjp` this often.
_SPARE_ORDERS = 2


def value_and_grad(
    fn: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """A function that gives the value of `fn`, which is one float, and its gradient.

    With `has_aux`, `fn` returns a pair, whose second member is not differentiated.
    """

    def call(*arguments: Any, **named: Any) -> Any:
        positions = as_positions(argnums, len(arguments))
        chosen = [arguments[i] for i in positions]
        if not is_tracing():
            return jit(lambda xs: call(*replaced(arguments, positions, xs), **named))(chosen)
        primals, tree = flatten(chosen)
        if not all(map(is_differentiable, primals)):
            raise IRError(f"grad needs arguments that are floats, not {primals}")
        trees = []

        def body(*traced: Value) -> tuple[list[Value], list[Value]]:
            # What is differentiated must be final, so its loops do not wait for those outside.
            with deeper(_ORDER), in_nest(Nest()):
                result = fn(*replaced(arguments, positions, tree.unflatten(traced)), **named)
            if has_aux and not (isinstance(result, tuple | list) and len(result) == 2):
                raise IRError(f"with has_aux, the function must return a pair, not {result!r}")
            match flatten(result[0] if has_aux else result)[0]:
                case [Tensor(is_float=True, is_complex=False, size=1) as loss]:
                    outputs, structure = flatten(result)
                    trees.append(structure)
                    return outputs, [full(loss.shape, 1, loss.dtype)]
            raise IRError(f"grad needs a function that returns one float, not {result!r}")

        with caller():
            outputs, gradients = pullback(body, primals)
        found: Any = tree.unflatten(gradients)
        return trees[0].unflatten(outputs), found[0] if isinstance(argnums, int) else tuple(found)

    return update_wrapper(call, fn)


def grad(
    fn: Callable[..., Any], argnums: int | Sequence[int] = 0, has_aux: bool = False
) -> Callable[..., Any]:
    """A function that gives the gradient of `fn`, and with `has_aux` also its second result."""
    both = value_and_grad(fn, argnums, has_aux)

    def call(*arguments: Any, **named: Any) -> Any:
        value, gradient = both(*arguments, **named)
        return (gradient, value[1]) if has_aux else gradient

    return update_wrapper(call, fn)


class custom_vjp:
    """A function with a gradient of its own, which `defvjp(forward, backward)` gives.

    `forward(*arguments)` returns the result and residuals. `backward(residuals, cotangent)` returns
    a cotangent for each argument. The arguments at `nondiff_argnums` may be any Python objects, and
    `backward` takes them first.
    """

    def __init__(self, fn: Callable[..., Any], nondiff_argnums: Sequence[int] = ()) -> None:
        update_wrapper(self, fn)
        self._fn = fn
        self._nondiff = nondiff_argnums
        self._rule: tuple[Callable[..., Any], Callable[..., Any]] | None = None

    def defvjp(self, forward: Callable[..., Any], backward: Callable[..., Any]) -> None:
        self._rule = forward, backward

    def __call__(self, *arguments: Any) -> Any:
        static = as_positions(self._nondiff, len(arguments))
        positions = [i for i in range(len(arguments)) if i not in static]
        chosen = [arguments[i] for i in positions]
        if not is_tracing():
            return jit(lambda xs: self._fn(*replaced(arguments, positions, xs)))(chosen)
        inputs, tree = flatten(chosen)

        def applied(fn: Callable[..., Any], *leaves: Any) -> Any:
            return fn(*replaced(arguments, positions, tree.unflatten(leaves)))

        if not current().makes_ir:
            return applied(self._fn, *inputs)
        # A rule usually calls the function again. Each order of derivative needs one more level.
        rule = self._rule if _RULE_DEPTH.get() < _ORDER.get() + _SPARE_ORDERS else None
        with caller(), deeper(_RULE_DEPTH):
            layer = _Layer(CustomVjpOp if rule else PyLayerOp, inputs)
            layer.forward(partial(applied, rule[0] if rule else lambda *xs: (self._fn(*xs), None)))
            if rule:
                layer.backward(partial(rule[1], *(arguments[i] for i in static)), tree)
            return layer.finish()


class _Layer:
    """Builds the op of a function with a custom gradient, one region after the other."""

    def __init__(self, kind: type[PyLayerOp], inputs: Sequence[Value]) -> None:
        self.inputs = inputs
        self.operation = kind.create({"inputs": list(map(ir_of, inputs))}, {}, [])
        self.scope = Scope()

    def forward(self, fn: Callable[..., Any]) -> None:
        def body(*arguments: Value) -> list[Value]:
            pair = fn(*arguments)
            if not isinstance(pair, tuple) or len(pair) != 2:
                raise IRError(f"forward must return the result and the residuals, not {pair!r}")
            results, self.tree = flatten(pair)
            return results

        with self.scope:
            yielded = fill(self.operation.regions[0], [x.copy() for x in self.inputs], body)
        self.results = [x.copy(self.scope) for x in yielded]

    def backward(self, fn: Callable[..., Any], arguments: optree.PyTreeSpec) -> None:
        def body(*given: Value) -> list[Value]:
            cotangent, residuals = self.tree.unflatten(given)
            answer = fn(residuals, cotangent)
            if not isinstance(answer, tuple | list) or len(answer) != arguments.num_children:
                raise IRError(
                    f"backward must return {arguments.num_children} cotangents in a tuple"
                )
            leaves: list[Any] = []
            for part, tree in zip(answer, arguments.children(), strict=True):
                leaves += [None] * tree.num_leaves if part is None else tree.flatten_up_to(part)
            pairs = zip(self.inputs, leaves, strict=True)
            return [zeros_like(x) if dx is None else checked(x, dx) for x, dx in pairs]

        with self.scope:
            fill(self.operation.regions[1], [x.join(x) for x in self.results], body)
        count = self.tree.children()[1].num_leaves
        self.operation.attributes["residuals"] = CustomVjpOp.fields["residuals"].kind.to_mlir(count)

    def finish(self) -> Any:
        types = [result.type for result in self.results]
        operation = structure.recreate(self.operation, self.operation.operands, added=types)
        return self.tree.unflatten(finish(operation, self.results))[0]
