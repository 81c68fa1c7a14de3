"""What the ops that LAPACK computes have in common.

They take and give only real tensors, since they outlast the splitting of complex ones. The two
parts of a complex number lie along a last axis.
"""

from collections.abc import Sequence
from typing import Any, ClassVar

from pyir.dialects_td.core import dtypes
from pyir.dialects_td.core.dtypes import DType
from pyir.dialects_td.core.errors import IRError, Unsupported
from pyir.dialects_td.core.extents import Extent, Shape, provably
from pyir.dialects_td.core.registry import pd
from pyir.dialects_td.core.values import Tensor
from pyir.dialects_td.primitives.host_calls import HasHostRoutine, call_host

# The dtype, which may be complex, and the shape of a result.
Kind = tuple[DType, Shape]


def paired(x: Tensor) -> Tensor:
    return pd.as_real(x) if x.is_complex else x


class LapackOp(HasHostRoutine):
    """Its operands are batches of matrices."""

    is_complex: bool = False

    # The attributes that the routine takes.
    settings: ClassVar[tuple[str, ...]] = ()

    def result_kinds(self) -> Sequence[Kind]:
        raise NotImplementedError

    @classmethod
    def apply(cls, *matrices: Tensor, **rest: Any) -> list[Tensor]:
        """Emit the op, for tensors that may be complex."""
        is_complex = matrices[0].is_complex
        names = (field.name for field in cls.operand_fields)
        given: dict[str, Any] = dict(zip(names, map(paired, matrices), strict=False))
        given |= rest | {"is_complex": is_complex}
        results = cls.build(**given)
        return cls(given).unpaired_results(results if isinstance(results, tuple) else [results])

    def unpaired(self, operand: Tensor) -> Tensor:
        return pd.as_complex(operand) if self.is_complex else operand

    def unpaired_results(self, results: Sequence[Any]) -> list[Any]:
        """The same for the results, or for their cotangents."""
        return [
            pd.as_complex(x) if x is not None and dtypes.is_complex(dtype) else x
            for x, (dtype, _) in zip(results, self.result_kinds(), strict=True)
        ]

    def kind_of(self, operand: Tensor) -> Kind:
        shape = operand.shape[:-1] if self.is_complex else operand.shape
        has_parts = not self.is_complex or (operand.rank and provably(operand.shape[-1] == 2))
        if len(shape) < 2 or not has_parts:
            raise IRError(f"needs matrices, not {operand.type}")
        if operand.dtype not in (dtypes.FLOAT32, dtypes.FLOAT64):
            raise Unsupported(f"needs single or double precision, not {operand.dtype}")
        return dtypes.complex_of(operand.dtype) if self.is_complex else operand.dtype, shape

    def infer(self) -> tuple[Tensor, ...]:
        return tuple(
            Tensor(dtypes.part_of(dtype), (*shape, 2) if dtypes.is_complex(dtype) else shape)
            for dtype, shape in self.result_kinds()
        )

    def call(self, wanted: Sequence[int], only_if: Extent | None = None) -> list[Tensor]:
        """Have the routine of the op's name compute the results at these positions."""
        inputs = [getattr(self, field.name) for field in self.operand_fields]
        likes, kinds = self.infer(), self.result_kinds()
        are_paired = [self.is_complex and x.rank > 0 for x in inputs]
        are_paired += [dtypes.is_complex(kinds[i][0]) for i in wanted]
        pairs = [i for i, is_paired in enumerate(are_paired) if is_paired]
        settings = {name: getattr(self, name) for name in self.settings}
        routine = self.op_name.partition(".")[2]
        return call_host(routine, inputs, [likes[i] for i in wanted], pairs, only_if, **settings)
