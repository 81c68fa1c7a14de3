# RUN: %python %s | filecheck %s
from pyir import f32, i64, pd
from pyir.testing import print_backward


# A sparse embedding's gradient stays selected rows through the sum.
# CHECK-LABEL:   // sparse
# CHECK-COUNT-2: "pd.embedding_sparse_grad"
# CHECK:         %[[SUM:.+]] = "pd.add_n"{{.*}} -> !pd.selected_rows<tensor<9x3xf32>>
# CHECK-NEXT:    "pd_prim.to_dense"(%[[SUM]])
@print_backward()
def sparse(table: f32[9, 3], a: i64[2], b: i64[2]):
    return pd.embedding(a, table, sparse=True) * pd.embedding(b, table, sparse=True)


# These have gradient ops of their own.
# CHECK-LABEL: // gradient_ops
# CHECK:       "pd.expand_grad"
# CHECK:       "pd.split_grad"
# CHECK:       "pd.fused_gemm_epilogue_grad"
@print_backward()
def gradient_ops(x: f32[2, 3], y: f32[3, 4], bias: f32[4]):
    out, _ = pd.fused_gemm_epilogue(x, y, bias, activation="relu")
    return pd.expand(pd.split(out, [1, 3], 1)[0], [2, 5])


# Softmax is reversed from its result, and not through its decomposition.
# CHECK-LABEL: // custom
# CHECK:       "pd.softmax"
# CHECK-NOT:   "pd.exp"
@print_backward()
def custom(x: f32[4]):
    return pd.softmax(x)


# Nothing is emitted behind a cut, or for an input that is not asked for.
# CHECK-LABEL: // inactive
# CHECK-NOT:   "pd.cos"
@print_backward(wrt=["x"])
def inactive(x: f32, y: f32):
    return x * pd.sin(x).detach() * pd.sin(y)
