// RUN: pyir opt --plugin %examples/custom_op.py --plugin %examples/custom_pass.py --timing --pass-pipeline='builtin.module(func.func(fuse-swish, vjp{wrt=x}))' < %s 2>&1 | filecheck %s
// A plugin's ops and passes work like pyir's own.

// CHECK-DAG: "my.huber"
// CHECK-DAG: {pd.name = "x_grad"}
// CHECK-DAG: %)  fuse-swish
func.func @main(%x: tensor<?xf32> {pd.name = "x"}, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = "pd.sigmoid"(%x) : (tensor<?xf32>) -> tensor<?xf32>
  %1 = "pd.multiply"(%x, %0) : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  %2 = "my.huber"(%1) {delta = 2.0} : (tensor<?xf32>) -> tensor<?xf32>
  return %2 : tensor<?xf32>
}
