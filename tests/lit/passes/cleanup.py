# RUN: %python %s | filecheck %s
from pyir import f32, i64, pd
from pyir.testing import print_ir


# Equal pure ops merge, but random ones never do.
# CHECK-LABEL: // merging
# CHECK:         "pd.exp"
# CHECK-NOT:     "pd.exp"
# CHECK-COUNT-2: "pd.gaussian"
@print_ir("cse")
def merging(x: f32[2]):
    return pd.exp(x) + pd.exp(x) + pd.gaussian([2]) + pd.gaussian([2])


# A carry that only feeds itself goes, with its ops.
# CHECK-LABEL: // dead_carry
# CHECK-NOT:   "pd.sin"
# CHECK:       "pd.cos"
# CHECK-NOT:   "pd.sin"
@print_ir("dce")
def dead_carry(x: f32[2], n: i64):
    return pd.fori_loop(0, n, lambda i, pair: (pd.sin(pair[0]), pd.cos(pair[1])), (x, x))[1]


# A slot that nothing reads leaves the push and the pop together.
# CHECK-LABEL: // dead_slot
# CHECK:       "pd_cf.tuple_push"(%stack#1, %y)
# CHECK:       "pd_cf.tuple_pop"{{.*}} -> tensor<3xf32>
@print_ir("dce")
def dead_slot(x: f32[2], y: f32[3]):
    _, inlet, outlet = pd.cf.stack_create()
    pd.cf.tuple_push(inlet, [x, y])
    return pd.cf.tuple_pop(outlet, like=[x, y])[1]


# Shape arithmetic on static extents folds, and transposes cancel.
# CHECK-LABEL: // folding
# CHECK:       %[[SIZE:.+]] = "pd.assign_value"{{.*}} values = array<i64: 4, 6>
# CHECK-NEXT:  return %[[SIZE]], %x
@print_ir("canonicalize")
def folding(x: f32[2, 3]):
    return pd.shape64(x) * 2, x.T.T
