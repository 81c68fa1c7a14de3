# RUN: %python %s | filecheck %s
from pyir import f32, i64, pd
from pyir.testing import print_backward


# A loop saves its carry on each trip, but neither the weight that it captures nor work on that.
# CHECK-LABEL: // invariants
# CHECK:       "pd.while"
# CHECK-NEXT:  ^bb0(%[[H:[a-z0-9]+]]: tensor<4xf32>
# CHECK:         "pd_cf.tuple_push"(%stack#1, %[[H]]) :
# CHECK-NOT:     "pd_cf.tuple_push"
# CHECK:       "pd.while"
# CHECK:         "pd_cf.tuple_pop"
@print_backward()
def invariants(x: f32[4], w: f32[4]):
    return pd.while_loop(lambda h: h.sum() < 100, lambda h: h * pd.exp(w), x)


# A slice saves its index, and adds its cotangent into the running sum.
# CHECK-LABEL: // slices
# CHECK:       "pd_cf.tuple_push"{{.*}} : (!pd_cf.inlet, tensor<i64>) -> ()
# CHECK:       "pd_prim.update_slice"{{.*}}accumulate = true
@print_backward()
def slices(x: f32[8, None]):
    return pd.fori_loop(0, x.shape[1], lambda t, total: total + x[:, t], 0.0)


# An array is never saved, only its indices.
# CHECK-LABEL: // arrays
# CHECK-NOT:   "pd_cf.tuple_push"{{.*}}!pd.array
# CHECK:       "pd_prim.array_has"
@print_backward()
def arrays(x: f32[4], n: i64):
    first = pd.array_write(pd.create_array(), x)
    items = pd.fori_loop(0, n, lambda i, a: pd.array_write(a, pd.sin(pd.array_read(a, i))), first)
    return pd.array_read(items, n)


# A branch saves what its reverse needs, and stays a branch.
# CHECK-LABEL: // branches
# CHECK:       "pd.if"(%[[CONDITION:[0-9]+]])
# CHECK:         %[[Y:.+]] = "pd.exp"
# CHECK:         "pd_cf.tuple_push"(%stack#1, %[[Y]])
# CHECK:       "pd.if"(%[[CONDITION]])
# CHECK-NEXT:    "pd_cf.tuple_pop"
@print_backward()
def branches(x: f32):
    return pd.cond(x > 0, lambda: pd.exp(x), lambda: x)


# The adjoint of a stack is a stack, with push and pop swapped.
# CHECK-LABEL: // second_order
# CHECK:       "pd_cf.tuple_push"(%[[FORWARD:[a-z_0-9]+]]#1
# CHECK:       "pd_cf.tuple_pop"(%[[FORWARD]]#2
# CHECK:       "pd.while"
# CHECK:       "pd_cf.tuple_push"(%[[ADJOINT:[a-z_0-9]+]]#1
# CHECK:       "pd.while"
# CHECK:       "pd_cf.tuple_pop"(%[[ADJOINT]]#2
@print_backward("vjp")
def second_order(x: f32):
    return pd.while_loop(lambda h: h < 100, lambda h: h * h, x)


# Three values that follow cheaply from the carry are computed again, and only the carry is saved.
# CHECK-LABEL: // cheapest_cut
# CHECK:       "pd_cf.tuple_push"{{.*}} : (!pd_cf.inlet, tensor<64xf32>) -> ()
# CHECK:       "pd_cf.tuple_pop"
# CHECK:       "pd.{{add|scale}}"
@print_backward()
def cheapest_cut(x: f32[64], n: i64):
    return pd.fori_loop(0, n, lambda i, h: (h + 1) * (h + 2) * (h + 3), x)
