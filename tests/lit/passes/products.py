# RUN: %python %s | filecheck %s
from pyir import f32, i64, pd
from pyir.testing import print_backward, print_ir


# A product with one column is a sum along its depth.
# CHECK-LABEL: // one_column
# CHECK-NOT:   "pd_prim.dot"
# CHECK:       "pd_prim.reduce"
# CHECK-NOT:   "pd_prim.dot"
@print_ir("decompose", "sum-narrow-products")
def one_column(x: f32[None, 40], w: f32[40, 1]):
    return x @ w


# A weight's gradient collects rows in two buffers, and the last of them count after the loop.
# CHECK-LABEL: // weight_gradient
# CHECK:       "pd.while"
# CHECK:       "pd.while"
# CHECK-NEXT:  ^bb0({{.*}}tensor<48x64xf32>{{.*}}tensor<48x64xf32>
# CHECK:         "pd_prim.update_slice"
# CHECK:       "pd_cf.yield"
# CHECK:       "pd_prim.dot"{{.*}}(tensor<64x?xf32>, tensor<?x64xf32>)
# CHECK-NOT:   "pd_cf.yield"
# CHECK:       return
@print_backward("decompose", "canonicalize", "batch-outer-products")
def weight_gradient(h: f32[1, 64], w: f32[64, 64], n: i64):
    return pd.fori_loop(0, n, lambda i, h: pd.tanh(h @ w), h)
