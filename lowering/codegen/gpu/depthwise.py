"""Depthwise convolutions on a GPU. Each thread sums one window."""

from dataclasses import dataclass

from pyir.dialects_td.core.extents import Extent, Shape
from pyir.lowering.codegen import nodes, sums
from pyir.lowering.codegen.kernel import Kernel, MachineOp
from pyir.lowering.codegen.positions import Position
from pyir.lowering.core import scalar
from pyir.lowering.core.scalar import Scalar


@dataclass(eq=False)
class Depthwise(nodes.Depthwise, MachineOp):
    kind = "depthwise"

    def emit(self, kernel: Kernel) -> None:
        rows, columns = self.window.sizes

        def read(node: nodes.Node, *indices: Extent) -> Scalar:
            return kernel.scalar_at(node, Position.at(indices, node.shape))

        def compute(*indices: Extent) -> None:
            def add_row(tap: Shape, total: Scalar) -> list[Scalar]:
                for column in range(columns):
                    x = read(
                        self.image, *self.window.pixel(indices[:3], (*tap, column)), indices[3]
                    )
                    weight = read(self.filter, *tap, column, indices[3])
                    total = scalar.multiply_add(x, weight, total)
                return [total]

            zeros = [scalar.constant(0, self.element_type)]
            (total,) = sums.over(kernel, (rows,), sums.PRODUCT_RUN, add_row, zeros, columns)
            kernel.finish(Position.at(indices, self.shape), total)

        kernel.distribute(self.shape, rows * columns + kernel.group.cost, compute)
