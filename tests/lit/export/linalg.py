# RUN: %python %s | filecheck %s
import numpy as np

import pyir
from pyir import f32, i64, pd

FILTER, MATRIX = np.ones((4, 3, 3, 3), np.float32), np.ones((16, 5), np.float32)


def show(label, program, **options):
    print(f"// {label}\n{pyir.to_linalg(program, **options).text(locations=False)}")


def network(x: f32[None, 3, 10, 10]):
    pooled = pd.pool2d(pd.conv2d(x, FILTER), (2, 2), strides=(2, 2))
    return pd.softmax(pooled.reshape(-1, 4, 16) @ MATRIX)


def power(x: f32[4], n: i64):
    return pd.fori_loop(0, n, lambda i, h: pd.sin(h * x), x)


# Convolutions, pools and matrix products have their names, and weights are constants.
# CHECK-LABEL: // named
# CHECK:       func.func @main(%{{.*}}: tensor<?x3x10x10xf32> {ml_program.identifier = "x"})
# CHECK:       arith.constant dense<1.0{{.*}}> : tensor<4x3x3x3xf32>
# CHECK:       linalg.conv_2d_nhwc_hwcf
# CHECK:       linalg.pooling_nhwc_max
# CHECK:       linalg.matmul
# CHECK-NOT:   "pd.softmax"(
show("named", pyir.trace(network))

# CHECK-LABEL: // kept
# CHECK:       dense_resource<__elided__{{.*}}> : tensor<16x5xf32>
# CHECK:       "pd.softmax"({{.*}} : (tensor<?x4x5xf32>) -> tensor<?x4x5xf32>
show("kept", pyir.trace(network), keep=["softmax"], weights="elide")

# CHECK-LABEL: // pinned
# CHECK:       @main({{.*}}<2x3x10x10xf32>{{.*}}, {{.*}}"constant_0"}, {{.*}}"constant_1"})
# CHECK-NOT:   {{tensor.dim|cf.assert|\?}}
show("pinned", pyir.trace(network).with_shapes({"x": (2, 3, 10, 10)}), weights="external")

# A stack is a tensor that grows when it is full.
# CHECK-LABEL: // stack
# CHECK-NOT:   ml_program.global
# CHECK:       scf.while
# CHECK:         math.sin
# CHECK:         scf.if
# CHECK:           tensor.pad
# CHECK:         tensor.insert_slice {{.*}} into tensor<?xf32>
# CHECK:       scf.while
# CHECK:         tensor.extract_slice {{.*}} tensor<?xf32> to tensor<4xf32>
show("stack", pyir.vjp(pyir.trace(power)), keep=["scf", "math"])
