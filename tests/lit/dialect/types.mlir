// RUN: pyir opt %s --infer-shapes | pyir opt | filecheck %s
// RUN: pyir opt %s --assign-place --device cuda:1 | pyir opt | filecheck %s --check-prefix PLACED
// Types are inferred and printed in one spelling. Metadata passes on, and a pass sets the place.

!lod = tensor<4x3xf32, {lod = [[0, 1, 4]], layout = "NHWC", offset = 16}>
!rows = !pd.selected_rows< tensor<9x?xf32> >
!pair = !pd.vec<tuple<!pd.selected_rows<tensor<9x?xf32>>,tensor<9x3xf32>>>

func.func @main(%x: !lod, %ids: tensor<4xi64>, %w: tensor<9x3xf32>) -> tensor<?x?xf32> {
  // CHECK: "pd.exp"{{.*}} -> tensor<4x3xf32, {layout = "NHWC", lod = {{\[\[}}0, 1, 4]]}>
  %y = "pd.exp"(%x) : (!lod) -> tensor<?x?xf32>
  // CHECK: -> !pd.selected_rows<tensor<9x3xf32>>
  // PLACED: -> !pd.selected_rows<tensor<9x?xf32, {place = "cuda:1"}>>
  %g = "pd.embedding_sparse_grad"(%ids, %w, %y) : (tensor<4xi64>, tensor<9x3xf32>, tensor<?x?xf32>) -> !rows
  %v = "pd_builtin.combine"(%g, %w) : (!rows, tensor<9x3xf32>) -> !pair
  // CHECK: "pd_builtin.slice"{{.*}} -> tensor<9x3xf32>
  %m = "pd_builtin.slice"(%v) {index = 1} : (!pair) -> tensor<?x3xf32>
  // CHECK: "pd.add_n_with_kernel"{{.*}} -> tensor<9x3xf32>
  // PLACED: "pd.add_n_with_kernel"{{.*}} -> tensor<?x?xf32, {place = "cuda:1"}>
  %s = "pd.add_n_with_kernel"(%v) : (!pair) -> tensor<?x?xf32>
  return %s : tensor<?x?xf32>
}
