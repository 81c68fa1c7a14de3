// RUN: not pyir opt %s --split-input-file 2>&1 | filecheck %s
// Ill-formed IR gets its place, its op, and what was wanted and found.

// CHECK: pd.add (verifier.mlir:6:8): operands must have one dtype, not tensor<f32> and tensor<i64>
func.func @main(%x: tensor<f32>, %y: tensor<i64>) {
  %0 = "pd.add"(%x, %y) : (tensor<f32>, tensor<i64>) -> tensor<f32>
  return
}

// -----
// CHECK: pd.relu {{.*}} result 0 must be tensor<2xf32>, not tensor<3xf32>
func.func @main(%x: tensor<2xf32>) {
  %0 = "pd.relu"(%x) : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----
// CHECK: pd.softmax {{.*}} axis must be an integer, not 'last'
func.func @main(%x: tensor<2xf32>) {
  %0 = "pd.softmax"(%x) {axis = "last"} : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----
// CHECK: pd.while {{.*}} the body's yield, after the condition, has 0 values, but needs 1
func.func @main(%c: tensor<i1>, %x: tensor<f32>) {
  %0 = "pd.while"(%c, %x) ({
  ^bb0(%h: tensor<f32>):
    "pd_cf.yield"(%c) : (tensor<i1>) -> ()
  }) : (tensor<i1>, tensor<f32>) -> tensor<f32>
  return
}

// -----
// CHECK: pd.exp {{.*}} operand 0 is used before it is defined
func.func @main(%c: tensor<i1>) {
  "pd.while"(%c) ({
    %0 = "pd.exp"(%0) : (tensor<f32>) -> tensor<f32>
    "pd_cf.yield"(%c) : (tensor<i1>) -> ()
  }) : (tensor<i1>) -> ()
  return
}

// -----
// CHECK: pd_cf.tuple_push {{.*}} inlet must be an inlet, not !pd_cf.outlet
func.func @main(%x: tensor<f32>) {
  %s:3 = "pd_cf.stack_create"() : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
  "pd_cf.tuple_push"(%s#2, %x) : (!pd_cf.outlet, tensor<f32>) -> ()
  return
}

// -----
// CHECK: the type !pd.array<garbage> is malformed
func.func @main() {
  %0 = "pd.create_array"() : () -> !pd.array<garbage>
  return
}

// -----
// CHECK: may only give a layout, a lod, an offset and a place
func.func @main(%x: tensor<2xf32, {colour = "red"}>) {
  return
}
