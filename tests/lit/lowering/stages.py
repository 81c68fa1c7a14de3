# RUN: %python %s | filecheck %s
import numpy as np

from pyir import f32, f64, i64, pd
from pyir.testing import print_backward, print_ir

W, B = np.ones((40, 200), np.float32), np.ones(200, np.float32)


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


# In the hosted form, a stack becomes a list.
# CHECK-LABEL: // stack
# CHECK:       func.func @call
# CHECK:       util.list.create
# CHECK-NOT:   pd_cf
@print_backward("to-hal")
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


# Attention is one kernel after its operands are packed, and never holds all of its scores.
# CHECK-LABEL: // attention
# CHECK:       func.func @main
# CHECK-NOT:     tensor<4x300x300xf32>
# CHECK:         flow.dispatch @rows
# CHECK-NOT:     flow.dispatch
# CHECK:         return
@print_ir("schedule")
def attention(q: f32[4, 300, 16], k: f32[4, 16, 300], v: f32[4, 300, 16]):
    return pd.softmax(q @ k) @ v


# The argument is copied once, and then each trip writes in place.
# CHECK-LABEL: // rows
# CHECK:       func.func @call
# CHECK:       @pyir.copy
# CHECK:       scf.while
# CHECK-NOT:     {{@pyir.copy|@pyir.allocate}}
# CHECK:       scf.yield
@print_ir("to-hal")
def rows(x: f32[None, 4]):
    return pd.fori_loop(1, x.shape[0], lambda i, y: y.at[i].set(y[i - 1] * 2), x)


# The backward pass reads a row of the cotangent before it clears that row in place.
# CHECK-LABEL: // reversed_rows
# CHECK:       func.func @call
# CHECK:       scf.while
# CHECK:       scf.while
# CHECK-NOT:     @pyir.copy
# CHECK:       scf.yield
@print_backward("to-hal")
def reversed_rows(x: f32[None, 4]):
    return pd.fori_loop(1, x.shape[0], lambda i, y: y.at[i].set(pd.tanh(y[i - 1])), x)


# In the resident form the host only submits one dispatch, in which the loop is.
# CHECK-LABEL: // resident
# CHECK:       hal.executable private @resident
# CHECK:         func.func private @resident_main
# CHECK:           call @next_segment
# CHECK:       func.func @run
# CHECK-NOT:     scf.while
@print_backward("to-native")
def resident(x: f32[None], n: i64):
    return pd.fori_loop(0, n, lambda i, h: h * h, x)


# Work on what the loop captures leaves it, unless it could fail.
# CHECK-LABEL: // hoisting
# CHECK:       "pd.exp"
# CHECK:       "pd.while"
# CHECK:         "pd_prim.slice"
@print_ir("decompose", "hoist-invariants")
def hoisting(x: f32, w: f32, v: f32[None], n: i64):
    return pd.fori_loop(0, n, lambda i, h: h * pd.exp(w) + v[3], x)


# For a GPU, a long sum is taken in two steps.
# CHECK-LABEL:   // long_sum
# CHECK-COUNT-2: "pd_prim.reduce"
@print_ir("decompose", "split-long-loops")
def long_sum(x: f32[None]):
    return x.sum()
