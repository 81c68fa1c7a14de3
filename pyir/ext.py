"""What it takes to declare ops, rules, lowerings and passes outside pyir. See docs/extending.md."""

import re
from collections.abc import Callable
from typing import Any, TypeVar

from iree.compiler import ir

from pyir.boundary import in_mlir
from pyir.compiler import passes
from pyir.dialects_td.core import declaration
from pyir.dialects_td.core.checks import require, same
from pyir.dialects_td.core.declaration import Cotangents, ForwardOnly
from pyir.dialects_td.core.dialect import DIALECTS, Dialect
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError as InvalidOp
from pyir.dialects_td.core.extents import equal, possibly, provably, provably_same
from pyir.dialects_td.core.fields import Int, Ints, Number, Result, Tensors
from pyir.dialects_td.core.tensors import broadcast_shapes, common_dtype, sum_like
from pyir.dialects_td.core.values import Array, Tensor
from pyir.errors import ProgramError
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.linalg import builder

__all__ = [
    "Array",
    "Cotangents",
    "DType",
    "ForwardOnly",
    "Int",
    "Ints",
    "InvalidOp",
    "Number",
    "Op",
    "Result",
    "Scalar",
    "Tensor",
    "Tensors",
    "broadcast_shapes",
    "common_dtype",
    "equal",
    "lowering",
    "possibly",
    "provably",
    "provably_same",
    "register_pass",
    "require",
    "same",
    "scalar",
    "sum_like",
]

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


class Op(declaration.Op, traits=[declaration.External]):
    """The base of a user's op, as in `class Mish(ext.Op, name="my.mish")`. `Mish.build` emits it.

    Annotations give operands, attributes and results. The op defines `decompose`, or else `infer`
    and a `lowering`. `vjp` gives it a gradient of its own.
    """

    def __init_subclass__(cls, name: str = "", **options: Any) -> None:
        namespace, _, name = name.rpartition(".")
        if namespace or name:
            _check(cls, f"{namespace}.{name}")
            cls.dialect = _dialect(namespace)
        try:
            super().__init_subclass__(name=name, **options)
        except KeyError as error:
            raise ProgramError(f"{cls.__name__}: a field cannot have the type {error}") from None


def _check(op: type[Op], name: str) -> None:
    if not re.fullmatch(r"[a-z][a-z0-9_]*\.[a-z][a-z0-9_]*", name):
        raise ProgramError(f"{op.__name__}: the name must be a dialect and an op, as in my.mish")
    if name in declaration.DECLARATIONS:
        raise ProgramError(f"{name} is already declared")
    if not (op.defines("decompose") or op.defines("infer")):
        raise ProgramError(f"{name} must define decompose, or else infer")


def _dialect(namespace: str) -> Dialect:
    if namespace in DIALECTS:
        return DIALECTS[namespace]
    with in_mlir():
        try:
            ir.Context.current.get_dialect_descriptor(namespace)
        except ValueError:
            return Dialect(namespace)
    raise ProgramError(f"{namespace} is one of MLIR's own dialects; choose another name")


def lowering(op: type[Op]) -> Callable[[FunctionT], FunctionT]:
    """Register `rule(op, b)`, which returns MLIR values for the results of a user's op."""
    if not (isinstance(op, type) and issubclass(op, Op)) or op.defines("decompose"):
        raise ProgramError(f"only an ext.Op without a decomposition takes a lowering, not {op!r}")
    return builder.lowering(op)


def register_pass(name: str) -> Callable[[FunctionT], FunctionT]:
    """Name a function that changes a module, or a `pyir.pattern`, for `run_passes` and `opt`."""
    if not isinstance(name, str) or not re.fullmatch(r"[a-z][a-z0-9-]*", name):
        raise ProgramError(f"a pass needs a name such as fuse-mish, not {name!r}")
    if name in (*passes.TRANSFORMS, *passes.STAGES, "to-linalg"):
        raise ProgramError(f"pyir has a pass named {name}")

    def register(run: FunctionT) -> FunctionT:
        passes.PLUGINS[name] = run
        return run

    return register
