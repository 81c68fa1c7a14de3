"""A GPU. Each thread computes one element, or a small tile of a product."""

from collections.abc import Callable

from iree.compiler import ir

from pyir.dialects_td.core import extents
from pyir.dialects_td.core.extents import Shape
from pyir.lowering.codegen import nodes
from pyir.lowering.codegen.gpu.convolutions import emit_contraction, emit_depthwise
from pyir.lowering.codegen.gpu.threads import THREADS, thread_number, workgroup_number
from pyir.lowering.codegen.kernel import Kernel
from pyir.lowering.codegen.machine import Additions, Machine
from pyir.lowering.codegen.positions import delinearise


class Gpu(Machine):
    most_scalars = 12  # Vulkan promises room for 16.
    piece = 1
    memory_space = "#hal.descriptor_type<storage_buffer>"

    def lanes(self, element: ir.Type) -> int:
        return 1

    def distribute(self, kernel: Kernel, shape: Shape, body: Callable[..., None]) -> None:
        count = extents.product(shape)
        kernel.workgroups = extents.ceil_divide(count, THREADS)
        number = workgroup_number(kernel) * THREADS + thread_number(kernel)

        def compute() -> None:
            body(*(kernel.name(i, extents.NONNEGATIVE) for i in delinearise(number, shape)))

        kernel.branch(number < count, compute)

    def adapt(self, node: nodes.Convolution, add: Additions) -> nodes.Node:
        """The operands are read element by element, through whatever is fused."""
        return node

    def convolve(self, kernel: Kernel, node: nodes.Convolution) -> None:
        if isinstance(node, nodes.Contraction):
            emit_contraction(kernel, node)
        else:
            emit_depthwise(kernel, node)
