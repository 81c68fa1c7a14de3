// RUN: pyir opt %s --add-gradient-ops --grad w > %t.mlir
// RUN: filecheck %s --check-prefix=FIRST < %t.mlir
// RUN: pyir opt %t.mlir --expand-gradient-ops > %t.expanded
// RUN: pyir opt %s --vjp --grad w | diff - %t.expanded
// The IR between the steps is all that the second needs.

// FIRST: "pd.tanh.grad"{{.*}} {wrt = "x"}
// FIRST: "pd_prim.dot.grad"{{.*}} {wrt = "y"}
func.func @main(%x: tensor<2x3xf32> {pd.name = "x"}, %w: tensor<3x4xf32> {pd.name = "w"}) -> tensor<2x4xf32> {
  %0 = "pd.matmul"(%x, %w) : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  %1 = "pd.tanh"(%0) : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}
