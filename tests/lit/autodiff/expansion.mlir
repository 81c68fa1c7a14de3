// RUN: pyir opt %s --expand-gradient-ops --split-input-file --verify-diagnostics | filecheck %s
// Gradient ops that were written by hand.

// CHECK:      %[[DX:.+]] = "pd.multiply"(%x2, %x1)
// CHECK-NEXT: return %[[DX]]
func.func @main(%x: tensor<3xf32>, %y: tensor<3xf32>, %dy: tensor<3xf32>) -> tensor<3xf32> {
  %dx = "pd.exp.grad"(%x, %y, %dy) {wrt = "x"} : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %dx : tensor<3xf32>
}

// -----
func.func @main(%x: tensor<3xf32>, %dy: tensor<2xf32>) {
  // expected-error @below {{out_grad must be tensor<3xf32>, not tensor<2xf32>}}
  %dx = "pd.exp.grad"(%x, %x, %dy) {wrt = "x"} : (tensor<3xf32>, tensor<3xf32>, tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----
func.func @main(%x: tensor<3xf32>) {
  // expected-error @below {{wrt must name some of x, not 'y'}}
  %dx = "pd.exp.grad"(%x, %x, %x) {wrt = "y"} : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----
func.func @main(%x: tensor<3xf32>) {
  // expected-error @below {{needs 0 sums to add to, not 1}}
  %dx = "pd.exp.grad"(%x, %x, %x, %x) {wrt = "x"} : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----
// expected-error @unknown {{unsupported ops: pd.less_than.grad}}
func.func @main(%x: tensor<3xf32>) {
  %dx = "pd.less_than.grad"(%x) {wrt = "x"} : (tensor<3xf32>) -> tensor<3xf32>
  return
}
