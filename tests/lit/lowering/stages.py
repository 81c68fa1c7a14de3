# RUN: %python %s | filecheck %s
import numpy as np

from pyir import f32, f64, i64, pd
from pyir.testing import print_backward, print_ir

W, B = np.ones((40, 48), np.float32), np.ones(48, np.float32)


# Counters and conditions are scalars, and extents stay dynamic.
# CHECK-LABEL: // loop
# CHECK:       scf.while {{.*}} : (i1, i64, tensor<?x4xf32>)
# CHECK:         linalg.matmul
# CHECK-NOT:   "pd.
@print_ir("lower")
def loop(x: f32[None, 4], w: f32[4, 4], n: i64):
    return pd.fori_loop(0, n, lambda i, h: h @ w, x)


# float64 stays float64, in functions of pyir's own.
# CHECK-LABEL: // wide
# CHECK-NOT:   {{math.tanh|f32}}
# CHECK:       math.fma {{.*}} : f64
@print_ir("expand-math")
def wide(x: f64[4]):
    return pd.tanh(x)


# A stack becomes a list.
# CHECK-LABEL: // stack
# CHECK:       util.list.create
# CHECK-NOT:   pd_cf
@print_backward("store-containers")
def stack(x: f32[4], n: i64):
    return pd.fori_loop(0, n, lambda i, h: h * h, x)


# One kernel does the product, the bias and the activation. Weights are packed when they are set.
# CHECK-LABEL: // dense
# CHECK:       math.fma {{.*}} : vector<
# CHECK:       func.func @main
# CHECK:         flow.dispatch @contraction
# CHECK-NOT:     flow.dispatch
# CHECK:       func.func @prepare
# CHECK:         flow.dispatch
@print_ir("split-prepare")
def dense(x: f32[None, 40]):
    return pd.relu(x @ W + B)


# The argument is copied once, and then each trip writes in place.
# CHECK-LABEL: // rows
# CHECK:       func.func @main
# CHECK:       hal.command_buffer.copy_buffer
# CHECK:       scf.while
# CHECK-NOT:     {{copy_buffer|@pyir.allocate}}
# CHECK:       scf.yield
@print_ir("to-hal")
def rows(x: f32[None, 4]):
    return pd.fori_loop(1, x.shape[0], lambda i, y: y.at[i].set(y[i - 1] * 2), x)


# The backward pass reads a row of the cotangent before it clears that row in place.
# CHECK-LABEL: // reversed_rows
# CHECK:       func.func @main
# CHECK:       scf.while
# CHECK:       scf.while
# CHECK-NOT:     copy_buffer
# CHECK:       scf.yield
@print_backward("to-hal")
def reversed_rows(x: f32[None, 4]):
    return pd.fori_loop(1, x.shape[0], lambda i, y: y.at[i].set(pd.tanh(y[i - 1])), x)
