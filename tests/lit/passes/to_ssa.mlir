// RUN: pyir opt %s --split-input-file --to-ssa | filecheck %s

// A loop that writes a captured value comes to carry it.
// CHECK:      %[[LOOP:.+]] = "pd.while"(%x0, %x1)
// CHECK-NEXT: ^bb0(%[[I:.+]]: tensor<f32>):
// CHECK-NEXT:   %[[NEXT:.+]] = "pd.increment"(%[[I]])
// CHECK-NEXT:   "pd_cf.yield"(%x0, %[[NEXT]])
// CHECK:      return %[[LOOP]]
func.func @main(%c: tensor<i1>, %i: tensor<f32>) -> tensor<f32> {
  "pd.while"(%c) ({
    %0 = "pd.increment_"(%i) : (tensor<f32>) -> tensor<f32>
    "pd_cf.yield"(%c) : (tensor<i1>) -> ()
  }) : (tensor<i1>) -> ()
  return %i : tensor<f32>
}

// -----
// A write to a parameter becomes state.
// CHECK:      %[[SUM:.+]] = "pd.add"(%count, %x0)
// CHECK-NEXT: "pd_builtin.set_parameter"(%[[SUM]]) {parameter_name = "count"}
func.func @main(%x: tensor<f32>) {
  %p = "pd_builtin.parameter"() {parameter_name = "count"} : () -> tensor<f32>
  %0 = "pd.add_"(%p, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return
}
