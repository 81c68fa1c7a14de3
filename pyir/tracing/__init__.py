"""Programs from plain Python: a function is called once, on values that build ops."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import optree
from iree.compiler import ir

from pyir.boundary import in_mlir
from pyir.dialects_td.core import dtypes, function, verifier
from pyir.dialects_td.core.analysis import analyse
from pyir.dialects_td.core.builder import IRBuilder, ir_of
from pyir.dialects_td.core.errors import IRError
from pyir.dialects_td.core.promotion import as_tensor, is_weak
from pyir.dialects_td.core.values import Tensor
from pyir.program import Program
from pyir.runtime.signature import TensorSpec
from pyir.tracing.tracer import Tracer
from pyir.transforms.ssa import to_ssa


def trace(fn: Callable[..., Any], *specs: Any, **named: Any) -> Program:
    """The program that `fn` builds.

    Each argument is a spec such as `pyir.f32[None, 3]`, an example array, or a list or dict of
    those. With none, the specs are the function's annotations. The NumPy arrays that `fn` uses
    become the program's parameters.
    """
    if not specs and not named:
        annotations = inspect.get_annotations(fn, eval_str=True)
        named = {
            k: v for k, v in annotations.items() if isinstance(v, TensorSpec) and k != "return"
        }
    return trace_with_tree(fn, specs, named)[0]


def trace_with_tree(
    fn: Callable[..., Any], specs: Sequence[Any], named: dict[str, Any]
) -> tuple[Program, optree.PyTreeSpec]:
    """Also give the structure of what `fn` returns. Inputs by name keep the order given."""
    paths, leaves, tree = optree.tree_flatten_with_path([*specs, *named.values()])
    labels = [*_positional_names(fn, len(specs)), *named]
    inputs = [
        getattr(leaf, "name", "") or _join([labels[first], *rest])
        for (first, *rest), leaf in zip(paths, leaves, strict=True)
    ]
    with in_mlir():
        module = ir.Module.create()
        body = function.create_main(module)
        tracer, arguments = Tracer(body), list(map(_argument, inputs, leaves))
        tracer.bind([body.add_argument(x.type, ir.Location.current) for x in arguments], arguments)
        with tracer, tracer.forgetting(body):
            given: Any = tree.unflatten(arguments)
            keywords = dict(zip(named, given[len(specs) :], strict=True))
            paths, results, tree = optree.tree_flatten_with_path(
                fn(*given[: len(specs)], **keywords)
            )
            ir.Operation.create("func.return", operands=[ir_of(as_tensor(x)) for x in results])
        outputs = [
            _join(p) if p and isinstance(p[0], str) else f"out{i}" for i, p in enumerate(paths)
        ]
        function.set_names(module, inputs, outputs)
        verifier.verify_structure(module)
        to_ssa(module)
        analyse(module, IRBuilder())
    return Program(module, tracer.parameters), tree


def _join(path: Sequence[object]) -> str:
    return ".".join(map(str, path))


def _positional_names(fn: Callable[..., Any], count: int) -> list[str]:
    kinds = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    try:
        names = [x.name for x in inspect.signature(fn).parameters.values() if x.kind in kinds]
    except ValueError:  # A function written in C, such as a ufunc, may have no signature.
        names = []
    return [*names, *(f"x{i}" for i in range(len(names), count))][:count]


def _argument(name: str, spec: Any) -> Tensor:
    if not isinstance(spec, TensorSpec | np.ndarray | np.generic | int | float | complex):
        raise IRError(f"the argument {name} must be a spec, an array or a number, not {spec!r}")
    example = spec if isinstance(spec, TensorSpec) else np.asarray(spec)
    argument = Tensor(dtypes.dtype_named(example.dtype.name), example.shape)
    argument.is_weak = is_weak(spec) and not isinstance(spec, bool)
    return argument
