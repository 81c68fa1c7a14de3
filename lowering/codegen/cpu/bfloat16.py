"""Products of operands that are rounded to bfloat16, and summed in f32.

AVX-512 multiplies two neighbours along the depth, and adds both, in one lane. So a pair of them is
one 32-bit element here, and the kernel is the usual one at half the depth.
"""

from iree.compiler import ir
from iree.compiler.dialects import vector

from pyir.lowering.codegen import nodes
from pyir.lowering.codegen.machine import Add
from pyir.lowering.core.scalar import Scalar
from pyir.lowering.core.structured import create, intrinsic
from pyir.lowering.math.elementary import bfloat16_bits

_LEAST_DEPTH = 32  # Below this, rounding costs more time than it saves.


def suits(node: nodes.Contraction) -> bool:
    """A batched product stays in f32, in which it can be a stage of a row fusion."""
    depth = node.lhs.shape[-1]
    is_deep = isinstance(depth, int) and depth >= _LEAST_DEPTH and depth % 2 == 0
    return is_deep and not node.batch_rank and isinstance(node.element_type, ir.F32Type)


def rounded(node: nodes.Node, add: Add) -> nodes.Node:
    return add(nodes.Convert(node.shape, ir.IntegerType.get_signless(16), node, bfloat16_bits))


def paired(filter: nodes.Node, add: Add) -> nodes.Node:
    """Turn a filter of [..., depth, width] into one of [..., depth / 2, width * 2]."""
    (*outer, depth, width), rank = filter.shape, len(filter.shape)
    bits = rounded(filter, add)
    cut = add(nodes.Reshape((*outer, depth // 2, 2, width), bits.element_type, bits))
    axes = (*range(rank - 1), rank, rank - 1)
    turned = add(nodes.Transpose((*outer, depth // 2, width, 2), bits.element_type, cut, axes))
    return add(nodes.Reshape((*outer, depth // 2, width * 2), bits.element_type, turned))


def spread(pair: Scalar, lanes: int) -> Scalar:
    """The pair in every lane."""
    word = ir.IntegerType.get_signless(32)
    one = vector.extract(vector.bitcast(ir.VectorType.get([1], word), pair.value), [], [0])
    return Scalar(one).broadcast(ir.VectorType.get([lanes], word))


def multiply_add(x: Scalar, weights: Scalar, total: Scalar) -> Scalar:
    halves = ir.VectorType.get(weights.type.shape, ir.BF16Type.get())
    operands = (create("llvm.bitcast", [halves], [y.value]).result for y in (x, weights))
    return Scalar(
        intrinsic("llvm.x86.avx512bf16.dpbf16ps.512", [total.type], total.value, *operands).result
    )
