// RUN: pyir opt %s --split-input-file --verify-diagnostics | filecheck %s
// RUN: sed 's/0 must be/1 must be/' %s | not pyir opt --split-input-file --verify-diagnostics 2>&1 | filecheck %s --check-prefix=WRONG
// Errors are matched with comments, and the parts without one are printed.

func.func @main(%x: tensor<f32>, %y: tensor<f64>) {
  // WRONG: unexpected error: {{.*}}pd.exp (<stdin>:8:8)
  // expected-error @below {{result 0 must be tensor<f64>, not tensor<f32>}}
  %0 = "pd.exp"(%y) : (tensor<f64>) -> tensor<f32>
  return
}

// -----
func.func @main(%x: tensor<f32>) {
  // expected-error-re @+1 {{undeclared {{[A-Z]+}} value}}
  %0 = "pd.exp"(%y) : (tensor<f32>) -> tensor<f32>
  return
}

// -----
// CHECK: "pd.exp"
func.func @main(%x: tensor<f32>) {
  %0 = "pd.exp"(%x) : (tensor<f32>) -> tensor<f32>
  return
}
