# RUN: %python %s | filecheck %s
from pyir import f32, i64, pd
from pyir.testing import print_ir


# A step takes the op's operands, its result and the cotangent. The sweep does the summing.
# CHECK-LABEL: // steps
# CHECK:       %[[P:.+]] = "pd.multiply"(%x, %x)
# CHECK:       %[[Y:.+]] = "pd.softmax"(%[[P]]) {axis = 0 : i64}
# CHECK:       %[[DP:.+]] = "pd.softmax.grad"(%[[P]], %[[Y]], %out0_grad) {axis = 0 :
# CHECK:       %[[DX:.+]]:2 = "pd.multiply.grad"(%x, %x, %[[P]], %[[DP]]) {wrt = "x,y"}
# CHECK:       "pd.add"(%[[DX]]#0, %[[DX]]#1)
@print_ir("add-gradient-ops")
def steps(x: f32[4]):
    return pd.softmax(x * x, 0)


# Only the operands that need a cotangent get one.
# CHECK-LABEL: // members
# CHECK:       "pd.concat.grad"{{.*}} {wrt = "x[0],x[2]"}
@print_ir("add-gradient-ops")
def members(x: f32[2], y: f32[3]):
    return pd.concat([x, y.detach(), y])


# The cotangent of a vector is given member by member.
# CHECK-LABEL: // vector_result
# CHECK:       "pd.split.grad"(%x, %{{[0-9]+}}, %{{[0-9]+}}, %out0_grad, %out1_grad)
@print_ir("add-gradient-ops")
def vector_result(x: f32[4]):
    return pd.split(x, [1, 3])


# An item that may not have been read gives a flag, under which the earlier steps run.
# CHECK-LABEL: // conditional
# CHECK:       %[[D:.+]]:2 = "pd_prim.array_set.grad"{{.*}} -> (tensor<4xf32>, tensor<i1>)
# CHECK:       "pd.if"(%[[D]]#1)
# CHECK-NEXT:    "pd.sin.grad"(%x, %{{.+}}, %[[D]]#0)
@print_ir("add-gradient-ops")
def conditional(x: f32[4], i: i64):
    return pd.array_read(pd.array_write(pd.create_array(), pd.sin(x)), i)


def recurrence(x: f32[None, 4], h: f32[4]):
    return pd.fori_loop(0, x.shape[0], lambda t, h: pd.exp(h + x[t]), h)


# A loop pushes all that its gradient ops take. A slice adds to the sum that the loop carries.
# CHECK-LABEL: // recurrence
# CHECK:       "pd_cf.tuple_push"{{.*}} : (!pd_cf.inlet, tensor<4xf32>, tensor<2xi64>,
# CHECK:       pyir.forward = 0
# CHECK:       ^bb0({{.*}}, %[[SUM:[a-z0-9]+]]: tensor<?x4xf32>):
# CHECK-NEXT:    %[[SAVED:.+]]:6 = "pd_cf.tuple_pop"
# CHECK:         "pd.exp.grad"(%[[SAVED]]#4, %[[SAVED]]#5,
# CHECK:         "pd_prim.slice.grad"(%x, {{.*}}, %[[SUM]]) {wrt = "x"}
# CHECK:       pyir.reverse = 0
print_ir("add-gradient-ops")(recurrence)

# After the expansion it pushes only what the rules use: the index, and the result of exp.
# CHECK-LABEL: // recurrence
# CHECK:       "pd_cf.tuple_push"{{.*}} : (!pd_cf.inlet, tensor<i64>, tensor<4xf32>) -> ()
# CHECK-NOT:   {{\.grad|pyir.forward}}
# CHECK:       "pd_prim.update_slice"{{.*}}accumulate = true
# CHECK-NOT:   {{\.grad|pyir.reverse}}
print_ir("add-gradient-ops", "expand-gradient-ops")(recurrence)
