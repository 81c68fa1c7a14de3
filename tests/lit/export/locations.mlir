// RUN: pyir opt %cases/dense_mlp --to-linalg | filecheck %s
// Each exported op points back to the op of Paddle's from which it came.

// CHECK: linalg.matmul {{.*}} loc(#[[MATMUL:loc[0-9]+]])
// CHECK: #[[MATMUL]] = loc(fused<"pd.matmul">[#loc
