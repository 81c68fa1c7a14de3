module {
  func.func @main(%x0: tensor<?x?x3xf32> {pd.name = "x0"}) -> (tensor<?x2xf32> {pd.name = "fetch_name_0"}) {
    %linear_0.b_0 = "pd_builtin.parameter"() {parameter_name = "linear_0.b_0"} : () -> tensor<2xf32>
    %linear_0.w_0 = "pd_builtin.parameter"() {parameter_name = "linear_0.w_0"} : () -> tensor<4x2xf32>
    %gru_cell_0.b_1 = "pd_builtin.parameter"() {parameter_name = "gru_cell_0.b_1"} : () -> tensor<12xf32>
    %gru_cell_0.b_0 = "pd_builtin.parameter"() {parameter_name = "gru_cell_0.b_0"} : () -> tensor<12xf32>
    %gru_cell_0.w_1 = "pd_builtin.parameter"() {parameter_name = "gru_cell_0.w_1"} : () -> tensor<12x4xf32>
    %gru_cell_0.w_0 = "pd_builtin.parameter"() {parameter_name = "gru_cell_0.w_0"} : () -> tensor<12x3xf32>
    %0 = "pd.shape64"(%x0) : (tensor<?x?x3xf32>) -> tensor<3xi64>
    %1 = "pd.full_int_array"() {dtype = i64, value = array<i64: 0>} : () -> tensor<1xi64>
    %2 = "pd.full_int_array"() {dtype = i64, value = array<i64: 1>} : () -> tensor<1xi64>
    %3 = "pd.slice"(%0, %1, %2) {axes = array<i64: 0>, decrease_axis = array<i64: 0>, infer_flags = array<i64: 1>} : (tensor<3xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<i64>
    %4 = "pd.full"() {dtype = i64, shape = array<i64>, value = 4.000000e+00 : f64} : () -> tensor<i64>
    %5 = "pd_builtin.combine"(%3, %4) : (tensor<i64>, tensor<i64>) -> !pd.vec<tuple<tensor<i64>, tensor<i64>>>
    %6 = "pd.stack"(%5) {axis = 0 : i64} : (!pd.vec<tuple<tensor<i64>, tensor<i64>>>) -> tensor<2xi64>
    %7 = "pd.full"() {dtype = f32, shape = array<i64: 1>, value = 0.000000e+00 : f64} : () -> tensor<1xf32>
    %8 = "pd.full_with_tensor"(%7, %6) {dtype = f32} : (tensor<1xf32>, tensor<2xi64>) -> tensor<?x4xf32>
    %9 = "pd.shape64"(%x0) : (tensor<?x?x3xf32>) -> tensor<3xi64>
    %10 = "pd.full_int_array"() {dtype = i64, value = array<i64: 1>} : () -> tensor<1xi64>
    %11 = "pd.full_int_array"() {dtype = i64, value = array<i64: 2>} : () -> tensor<1xi64>
    %12 = "pd.slice"(%9, %10, %11) {axes = array<i64: 0>, decrease_axis = array<i64: 0>, infer_flags = array<i64: 1>} : (tensor<3xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<i64>
    %13 = "pd.full"() {dtype = i64, shape = array<i64: 1>, value = 0.000000e+00 : f64} : () -> tensor<1xi64>
    %14 = "pd.full"() {dtype = i64, shape = array<i64: 1>, value = 1.000000e+00 : f64} : () -> tensor<1xi64>
    %15 = "pd.arange"(%13, %12, %14) {dtype = i64} : (tensor<1xi64>, tensor<i64>, tensor<1xi64>) -> tensor<?xi64>
    %16 = "pd.shape64"(%15) : (tensor<?xi64>) -> tensor<1xi64>
    %17 = "pd.full_int_array"() {dtype = i64, value = array<i64: 0>} : () -> tensor<1xi64>
    %18 = "pd.full_int_array"() {dtype = i64, value = array<i64: 1>} : () -> tensor<1xi64>
    %19 = "pd.slice"(%16, %17, %18) {axes = array<i64: 0>, decrease_axis = array<i64: 0>, infer_flags = array<i64: 1>} : (tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<i64>
    %20 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0.000000e+00 : f64} : () -> tensor<i64>
    %21 = "pd.less_than"(%20, %19) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %22 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0.000000e+00 : f64} : () -> tensor<f32>
    %23 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0.000000e+00 : f64} : () -> tensor<i64>
    %24 = "pd.full"() {dtype = f32, shape = array<i64: 1, 4>, value = 0.000000e+00 : f64} : () -> tensor<1x4xf32>
    %25:4 = "pd.while"(%21, %20, %8, %24, %23) ({
    ^bb0(%arg1: tensor<i64>, %arg2: tensor<?x4xf32>, %arg3: tensor<?x4xf32>, %arg4: tensor<i64>):
      %28 = "pd.full"() {dtype = f32, shape = array<i64: 1>, value = 1.000000e+00 : f64} : () -> tensor<1xf32>
      %29 = "pd.scale"(%arg1, %28) {bias = 1.000000e+00 : f64, bias_after_scale = true} : (tensor<i64>, tensor<1xf32>) -> tensor<i64>
      %30 = "pd_builtin.combine"(%arg1) : (tensor<i64>) -> !pd.vec<tuple<tensor<i64>>>
      %31 = "pd.stack"(%30) {axis = 0 : i64} : (!pd.vec<tuple<tensor<i64>>>) -> tensor<1xi64>
      %32 = "pd_builtin.combine"(%29) : (tensor<i64>) -> !pd.vec<tuple<tensor<i64>>>
      %33 = "pd.stack"(%32) {axis = 0 : i64} : (!pd.vec<tuple<tensor<i64>>>) -> tensor<1xi64>
      %34 = "pd.slice"(%15, %31, %33) {axes = array<i64: 0>, decrease_axis = array<i64: 0>, infer_flags = array<i64: -1>} : (tensor<?xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<i64>
      %35 = "pd.full"() {dtype = f32, shape = array<i64: 1>, value = 1.000000e+00 : f64} : () -> tensor<1xf32>
      %36 = "pd.scale"(%34, %35) {bias = 1.000000e+00 : f64, bias_after_scale = true} : (tensor<i64>, tensor<1xf32>) -> tensor<i64>
      %37 = "pd_builtin.combine"(%34) : (tensor<i64>) -> !pd.vec<tuple<tensor<i64>>>
      %38 = "pd.stack"(%37) {axis = 0 : i64} : (!pd.vec<tuple<tensor<i64>>>) -> tensor<1xi64>
      %39 = "pd_builtin.combine"(%36) : (tensor<i64>) -> !pd.vec<tuple<tensor<i64>>>
      %40 = "pd.stack"(%39) {axis = 0 : i64} : (!pd.vec<tuple<tensor<i64>>>) -> tensor<1xi64>
      %41 = "pd.slice"(%x0, %38, %40) {axes = array<i64: 1>, decrease_axis = array<i64: 1>, infer_flags = array<i64: -1>} : (tensor<?x?x3xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<?x3xf32>
      %42 = "pd.matmul"(%41, %gru_cell_0.w_0) {transpose_x = false, transpose_y = true} : (tensor<?x3xf32>, tensor<12x3xf32>) -> tensor<?x12xf32>
      %43 = "pd.add"(%42, %gru_cell_0.b_0) : (tensor<?x12xf32>, tensor<12xf32>) -> tensor<?x12xf32>
      %44 = "pd.matmul"(%arg2, %gru_cell_0.w_1) {transpose_x = false, transpose_y = true} : (tensor<?x4xf32>, tensor<12x4xf32>) -> tensor<?x12xf32>
      %45 = "pd.add"(%44, %gru_cell_0.b_1) : (tensor<?x12xf32>, tensor<12xf32>) -> tensor<?x12xf32>
      %46 = "pd.full"() {dtype = i32, shape = array<i64: 1>, value = 1.000000e+00 : f64} : () -> tensor<1xi32>
      %47 = "pd.split_with_num"(%43, %46) {num = 3 : i64} : (tensor<?x12xf32>, tensor<1xi32>) -> !pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>
      %48:3 = "pd_builtin.split"(%47) : (!pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>) -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>)
      %49 = "pd.full"() {dtype = i32, shape = array<i64: 1>, value = 1.000000e+00 : f64} : () -> tensor<1xi32>
      %50 = "pd.split_with_num"(%45, %49) {num = 3 : i64} : (tensor<?x12xf32>, tensor<1xi32>) -> !pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>
      %51:3 = "pd_builtin.split"(%50) : (!pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>) -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>)
      %52 = "pd.add"(%48#0, %51#0) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
      %53 = "pd.sigmoid"(%52) : (tensor<?x4xf32>) -> tensor<?x4xf32>
      %54 = "pd.add"(%48#1, %51#1) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
      %55 = "pd.sigmoid"(%54) : (tensor<?x4xf32>) -> tensor<?x4xf32>
      %56 = "pd.multiply"(%53, %51#2) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
      %57 = "pd.add"(%48#2, %56) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
      %58 = "pd.tanh"(%57) : (tensor<?x4xf32>) -> tensor<?x4xf32>
      %59 = "pd.subtract"(%arg2, %58) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
      %60 = "pd.multiply"(%59, %55) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
      %61 = "pd.add"(%60, %58) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
      %62 = "pd.full"() {dtype = f32, shape = array<i64: 1>, value = 1.000000e+00 : f64} : () -> tensor<1xf32>
      %63 = "pd.scale"(%arg1, %62) {bias = 1.000000e+00 : f64, bias_after_scale = true} : (tensor<i64>, tensor<1xf32>) -> tensor<i64>
      %64 = "pd.less_than"(%63, %19) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      "pd_cf.yield"(%64, %63, %61, %61, %34) : (tensor<i1>, tensor<i64>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<?x4xf32>, tensor<1x4xf32>, tensor<i64>) -> (tensor<i64>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<i64>)
    %26 = "pd.matmul"(%25#1, %linear_0.w_0) {transpose_x = false, transpose_y = false} : (tensor<?x4xf32>, tensor<4x2xf32>) -> tensor<?x2xf32>
    %27 = "pd.add"(%26, %linear_0.b_0) : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
    return %27 : tensor<?x2xf32>
  }
}
