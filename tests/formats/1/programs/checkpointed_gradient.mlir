module {
  func.func @main(%x0: tensor<?x?x3xf32> {pd.name = "x0"}, %fetch_name_0_grad: tensor<?x2xf32> {pd.name = "fetch_name_0_grad"}) -> (tensor<?x2xf32> {pd.name = "fetch_name_0"}, tensor<?x?x3xf32> {pd.name = "x0_grad"}, tensor<12x3xf32> {pd.name = "gru_cell_0.w_0_grad"}, tensor<12x4xf32> {pd.name = "gru_cell_0.w_1_grad"}, tensor<12xf32> {pd.name = "gru_cell_0.b_0_grad"}, tensor<12xf32> {pd.name = "gru_cell_0.b_1_grad"}, tensor<4x2xf32> {pd.name = "linear_0.w_0_grad"}, tensor<2xf32> {pd.name = "linear_0.b_0_grad"}) {
    %0 = "pd_prim.dim"(%x0) {axis = 1 : i64} : (tensor<?x?x3xf32>) -> tensor<i64>
    %1 = "pd_prim.dim"(%fetch_name_0_grad) {axis = 0 : i64} : (tensor<?x2xf32>) -> tensor<i64>
    %2 = "pd_prim.dim"(%x0) {axis = 0 : i64} : (tensor<?x?x3xf32>) -> tensor<i64>
    %linear_0.b_0 = "pd_builtin.parameter"() {parameter_name = "linear_0.b_0"} : () -> tensor<2xf32>
    %linear_0.w_0 = "pd_builtin.parameter"() {parameter_name = "linear_0.w_0"} : () -> tensor<4x2xf32>
    %gru_cell_0.b_1 = "pd_builtin.parameter"() {parameter_name = "gru_cell_0.b_1"} : () -> tensor<12xf32>
    %gru_cell_0.b_0 = "pd_builtin.parameter"() {parameter_name = "gru_cell_0.b_0"} : () -> tensor<12xf32>
    %gru_cell_0.w_1 = "pd_builtin.parameter"() {parameter_name = "gru_cell_0.w_1"} : () -> tensor<12x4xf32>
    %gru_cell_0.w_0 = "pd_builtin.parameter"() {parameter_name = "gru_cell_0.w_0"} : () -> tensor<12x3xf32>
    %3 = "pd.full"() {dtype = i64, shape = array<i64>, value = 3 : i64} : () -> tensor<i64>
    %4 = "pd.assign_value"() {dtype = i64, shape = array<i64: 0>, values = array<i64>} : () -> tensor<0xi64>
    %5 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0 : i64} : () -> tensor<i64>
    %6 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0.000000e+00 : f64} : () -> tensor<f32>
    %7 = "pd.full"() {dtype = i64, shape = array<i64>, value = 4 : i64} : () -> tensor<i64>
    %8 = "pd_prim.pack"(%2, %7) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %9 = "pd_prim.broadcast"(%6, %8) : (tensor<f32>, tensor<2xi64>) -> tensor<?x4xf32>
    %10 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
    %11 = "pd_prim.pack"(%0) : (tensor<i64>) -> tensor<1xi64>
    %12 = "pd_prim.reshape"(%11, %4) : (tensor<1xi64>, tensor<0xi64>) -> tensor<i64>
    %13 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0.000000e+00 : f64} : () -> tensor<i64>
    %14 = "pd.less_than"(%13, %12) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %15 = "pd.full"() {dtype = i64, shape = array<i64>, value = 2 : i64} : () -> tensor<i64>
    %stack:3 = "pd_cf.stack_create"() {is_balanced = true} : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
    %16:4 = "pd.while"(%14, %15, %13, %9, %5) ({
    ^bb0(%arg2: tensor<i64>, %arg3: tensor<i64>, %arg4: tensor<?x4xf32>, %arg5: tensor<i64>):
      %44 = "pd.full"() {dtype = i1, shape = array<i64>, value = 1 : i64} : () -> tensor<i1>
      %45 = "pd.full"() {dtype = i1, shape = array<i64>, value = 0 : i64} : () -> tensor<i1>
      %46:4 = "pd.while"(%44, %5, %44, %arg3, %arg4) ({
      ^bb0(%arg6: tensor<i64>, %arg7: tensor<i1>, %arg8: tensor<i64>, %arg9: tensor<?x4xf32>):
        %49 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1.000000e+00 : f64} : () -> tensor<i64>
        %50 = "pd.add"(%arg8, %49) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %51 = "pd.full"() {dtype = i64, shape = array<i64>, value = -1 : i64} : () -> tensor<i64>
        %52 = "pd.multiply"(%arg8, %51) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %53 = "pd.add"(%52, %51) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %54 = "pd.greater_equal"(%53, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %55 = "pd.cast"(%54) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %56 = "pd.multiply"(%0, %55) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %57 = "pd.add"(%56, %arg8) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %58 = "pd.greater_equal"(%57, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %59 = "pd.cast"(%58) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %60 = "pd.multiply"(%56, %51) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %61 = "pd.add"(%0, %60) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %62 = "pd.add"(%61, %52) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %63 = "pd.add"(%62, %51) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %64 = "pd.greater_equal"(%63, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %65 = "pd.cast"(%64) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %66 = "pd.minimum"(%59, %65) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        "pd_prim.check"(%66) {message = "an index is out of range"} : (tensor<i64>) -> ()
        %67 = "pd.add"(%60, %52) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %68 = "pd.add"(%67, %51) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %69 = "pd.greater_equal"(%68, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %70 = "pd.cast"(%69) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %71 = "pd.multiply"(%0, %70) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %72 = "pd.add"(%56, %71) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %73 = "pd.add"(%72, %arg8) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %74 = "pd_prim.pack"(%5, %73, %5) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
        %75 = "pd_prim.pack"(%2, %10, %3) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
        %76 = "pd.assign_value"() {dtype = i64, shape = array<i64: 3>, values = array<i64: 1, 1, 1>} : () -> tensor<3xi64>
        %77 = "pd_prim.slice"(%x0, %74, %75, %76) : (tensor<?x?x3xf32>, tensor<3xi64>, tensor<3xi64>, tensor<3xi64>) -> tensor<?x1x3xf32>
        %78 = "pd_prim.pack"(%2, %3) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
        %79 = "pd_prim.reshape"(%77, %78) : (tensor<?x1x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
        %80 = "pd.transpose"(%gru_cell_0.w_0) {perm = array<i64: 1, 0>} : (tensor<12x3xf32>) -> tensor<3x12xf32>
        %81 = "pd_prim.dot"(%79, %80) : (tensor<?x3xf32>, tensor<3x12xf32>) -> tensor<?x12xf32>
        %82 = "pd.add"(%81, %gru_cell_0.b_0) : (tensor<?x12xf32>, tensor<12xf32>) -> tensor<?x12xf32>
        %83 = "pd.transpose"(%gru_cell_0.w_1) {perm = array<i64: 1, 0>} : (tensor<12x4xf32>) -> tensor<4x12xf32>
        %84 = "pd_prim.dot"(%arg9, %83) : (tensor<?x4xf32>, tensor<4x12xf32>) -> tensor<?x12xf32>
        %85 = "pd.add"(%84, %gru_cell_0.b_1) : (tensor<?x12xf32>, tensor<12xf32>) -> tensor<?x12xf32>
        %86 = "pd.assign_value"() {dtype = i64, shape = array<i64: 3>, values = array<i64: 4, 4, 4>} : () -> tensor<3xi64>
        %87 = "pd.split"(%82, %86, %10) : (tensor<?x12xf32>, tensor<3xi64>, tensor<i64>) -> !pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>
        %88:3 = "pd_builtin.split"(%87) : (!pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>) -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>)
        %89 = "pd.split"(%85, %86, %10) : (tensor<?x12xf32>, tensor<3xi64>, tensor<i64>) -> !pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>
        %90:3 = "pd_builtin.split"(%89) : (!pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>) -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>)
        %91 = "pd.add"(%88#0, %90#0) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %92 = "pd.sigmoid"(%91) : (tensor<?x4xf32>) -> tensor<?x4xf32>
        %93 = "pd.add"(%88#1, %90#1) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %94 = "pd.sigmoid"(%93) : (tensor<?x4xf32>) -> tensor<?x4xf32>
        %95 = "pd.multiply"(%92, %90#2) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %96 = "pd.add"(%88#2, %95) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %97 = "pd.tanh"(%96) : (tensor<?x4xf32>) -> tensor<?x4xf32>
        %98 = "pd.subtract"(%arg9, %97) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %99 = "pd.multiply"(%98, %94) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %100 = "pd.add"(%99, %97) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %101 = "pd.less_than"(%50, %12) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %102 = "pd_prim.reshape"(%101, %4) : (tensor<i1>, tensor<0xi64>) -> tensor<i1>
        %103 = "pd.bitwise_or"(%102, %45) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %104 = "pd.add"(%arg6, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %105 = "pd.less_than"(%104, %arg2) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %106 = "pd.bitwise_and"(%103, %105) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        "pd_cf.yield"(%106, %104, %102, %50, %100) : (tensor<i1>, tensor<i64>, tensor<i1>, tensor<i64>, tensor<?x4xf32>) -> ()
      }) {pyir.segment} : (tensor<i1>, tensor<i64>, tensor<i1>, tensor<i64>, tensor<?x4xf32>) -> (tensor<i64>, tensor<i1>, tensor<i64>, tensor<?x4xf32>)
      %47 = "pd.add"(%arg2, %15) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %48 = "pd.add"(%arg5, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack#1, %arg3, %arg4, %46#0) : (!pd_cf.inlet, tensor<i64>, tensor<?x4xf32>, tensor<i64>) -> ()
      "pd_cf.yield"(%46#1, %47, %46#2, %46#3, %48) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x4xf32>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x4xf32>, tensor<i64>) -> (tensor<i64>, tensor<i64>, tensor<?x4xf32>, tensor<i64>)
    %17 = "pd_prim.dot"(%16#2, %linear_0.w_0) : (tensor<?x4xf32>, tensor<4x2xf32>) -> tensor<?x2xf32>
    %18 = "pd.add"(%17, %linear_0.b_0) : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
    %19 = "pd.full"() {dtype = i64, shape = array<i64>, value = -1 : i64} : () -> tensor<i64>
    %20 = "pd.multiply"(%2, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %21 = "pd.add"(%20, %1) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %22 = "pd.equal"(%21, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %23 = "pd.cast"(%22) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%23) {message = "the cotangent fetch_name_0_grad and its output must have the same shape, not [?, 2] and [?, 2]"} : (tensor<i64>) -> ()
    %24 = "pd_prim.pack"(%2, %15) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %25 = "pd_prim.reshape"(%fetch_name_0_grad, %24) : (tensor<?x2xf32>, tensor<2xi64>) -> tensor<?x2xf32>
    %26 = "pd_prim.reduce"(%25) {axes = array<i64: 0>, kind = "sum"} : (tensor<?x2xf32>) -> tensor<1x2xf32>
    %27 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 2>} : () -> tensor<1xi64>
    %28 = "pd_prim.reshape"(%26, %27) : (tensor<1x2xf32>, tensor<1xi64>) -> tensor<2xf32>
    %29 = "pd.transpose"(%linear_0.w_0) {perm = array<i64: 1, 0>} : (tensor<4x2xf32>) -> tensor<2x4xf32>
    %30 = "pd_prim.dot"(%25, %29) : (tensor<?x2xf32>, tensor<2x4xf32>) -> tensor<?x4xf32>
    %31 = "pd.transpose"(%16#2) {perm = array<i64: 1, 0>} : (tensor<?x4xf32>) -> tensor<4x?xf32>
    %32 = "pd_prim.dot"(%31, %25) : (tensor<4x?xf32>, tensor<?x2xf32>) -> tensor<4x2xf32>
    %33 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0 : i64} : () -> tensor<f32>
    %34 = "pd_prim.pack"(%2, %0, %3) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
    %35 = "pd_prim.broadcast"(%33, %34) : (tensor<f32>, tensor<3xi64>) -> tensor<?x?x3xf32>
    %36 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 12, 3>} : () -> tensor<2xi64>
    %37 = "pd_prim.broadcast"(%33, %36) : (tensor<f32>, tensor<2xi64>) -> tensor<12x3xf32>
    %38 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 12>} : () -> tensor<1xi64>
    %39 = "pd_prim.broadcast"(%33, %38) : (tensor<f32>, tensor<1xi64>) -> tensor<12xf32>
    %40 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 12, 4>} : () -> tensor<2xi64>
    %41 = "pd_prim.broadcast"(%33, %40) : (tensor<f32>, tensor<2xi64>) -> tensor<12x4xf32>
    %42 = "pd.greater_than"(%16#3, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %stack_0:3 = "pd_cf.stack_create"() {is_balanced = true} : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
    %43:7 = "pd.while"(%42, %16#3, %30, %35, %37, %39, %41, %39) ({
    ^bb0(%arg2: tensor<i64>, %arg3: tensor<?x4xf32>, %arg4: tensor<?x?x3xf32>, %arg5: tensor<12x3xf32>, %arg6: tensor<12xf32>, %arg7: tensor<12x4xf32>, %arg8: tensor<12xf32>):
      %44:3 = "pd_cf.tuple_pop"(%stack#2) : (!pd_cf.outlet) -> (tensor<i64>, tensor<?x4xf32>, tensor<i64>)
      %45 = "pd.full"() {dtype = i1, shape = array<i64>, value = 1 : i64} : () -> tensor<i1>
      %46:4 = "pd.while"(%45, %5, %44#0, %44#1, %5) ({
      ^bb0(%arg9: tensor<i64>, %arg10: tensor<i64>, %arg11: tensor<?x4xf32>, %arg12: tensor<i64>):
        %51 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1.000000e+00 : f64} : () -> tensor<i64>
        %52 = "pd.add"(%arg10, %51) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %53 = "pd.multiply"(%arg10, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %54 = "pd.add"(%53, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %55 = "pd.greater_equal"(%54, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %56 = "pd.cast"(%55) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %57 = "pd.multiply"(%0, %56) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %58 = "pd.add"(%57, %arg10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %59 = "pd.greater_equal"(%58, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %60 = "pd.cast"(%59) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %61 = "pd.multiply"(%57, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %62 = "pd.add"(%0, %61) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %63 = "pd.add"(%62, %53) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %64 = "pd.add"(%63, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %65 = "pd.greater_equal"(%64, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %66 = "pd.cast"(%65) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %67 = "pd.minimum"(%60, %66) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        "pd_prim.check"(%67) {message = "an index is out of range"} : (tensor<i64>) -> ()
        %68 = "pd.add"(%61, %53) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %69 = "pd.add"(%68, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %70 = "pd.greater_equal"(%69, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %71 = "pd.cast"(%70) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %72 = "pd.multiply"(%0, %71) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %73 = "pd.add"(%57, %72) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %74 = "pd.add"(%73, %arg10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %75 = "pd_prim.pack"(%5, %74, %5) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
        %76 = "pd_prim.pack"(%2, %10, %3) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
        %77 = "pd.assign_value"() {dtype = i64, shape = array<i64: 3>, values = array<i64: 1, 1, 1>} : () -> tensor<3xi64>
        %78 = "pd_prim.slice"(%x0, %75, %76, %77) : (tensor<?x?x3xf32>, tensor<3xi64>, tensor<3xi64>, tensor<3xi64>) -> tensor<?x1x3xf32>
        %79 = "pd_prim.pack"(%2, %3) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
        %80 = "pd_prim.reshape"(%78, %79) : (tensor<?x1x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
        %81 = "pd.transpose"(%gru_cell_0.w_0) {perm = array<i64: 1, 0>} : (tensor<12x3xf32>) -> tensor<3x12xf32>
        %82 = "pd_prim.dot"(%80, %81) : (tensor<?x3xf32>, tensor<3x12xf32>) -> tensor<?x12xf32>
        %83 = "pd.add"(%82, %gru_cell_0.b_0) : (tensor<?x12xf32>, tensor<12xf32>) -> tensor<?x12xf32>
        %84 = "pd.transpose"(%gru_cell_0.w_1) {perm = array<i64: 1, 0>} : (tensor<12x4xf32>) -> tensor<4x12xf32>
        %85 = "pd_prim.dot"(%arg11, %84) : (tensor<?x4xf32>, tensor<4x12xf32>) -> tensor<?x12xf32>
        %86 = "pd.add"(%85, %gru_cell_0.b_1) : (tensor<?x12xf32>, tensor<12xf32>) -> tensor<?x12xf32>
        %87 = "pd.assign_value"() {dtype = i64, shape = array<i64: 3>, values = array<i64: 4, 4, 4>} : () -> tensor<3xi64>
        %88 = "pd.split"(%83, %87, %10) : (tensor<?x12xf32>, tensor<3xi64>, tensor<i64>) -> !pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>
        %89:3 = "pd_builtin.split"(%88) : (!pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>) -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>)
        %90 = "pd.split"(%86, %87, %10) : (tensor<?x12xf32>, tensor<3xi64>, tensor<i64>) -> !pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>
        %91:3 = "pd_builtin.split"(%90) : (!pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>) -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>)
        %92 = "pd.add"(%89#0, %91#0) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %93 = "pd.sigmoid"(%92) : (tensor<?x4xf32>) -> tensor<?x4xf32>
        %94 = "pd.add"(%89#1, %91#1) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %95 = "pd.sigmoid"(%94) : (tensor<?x4xf32>) -> tensor<?x4xf32>
        %96 = "pd.multiply"(%93, %91#2) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %97 = "pd.add"(%89#2, %96) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %98 = "pd.tanh"(%97) : (tensor<?x4xf32>) -> tensor<?x4xf32>
        %99 = "pd.subtract"(%arg11, %98) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %100 = "pd.multiply"(%99, %95) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %101 = "pd.add"(%100, %98) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %102 = "pd.less_than"(%52, %12) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %103 = "pd_prim.reshape"(%102, %4) : (tensor<i1>, tensor<0xi64>) -> tensor<i1>
        %104 = "pd.bitwise_or"(%103, %45) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %105 = "pd.add"(%arg9, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %106 = "pd.less_than"(%105, %44#2) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %107 = "pd.bitwise_and"(%104, %106) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %108 = "pd.add"(%arg12, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        "pd_cf.tuple_push"(%stack_0#1, %arg10, %arg11, %74, %91#2, %93, %95, %98) : (!pd_cf.inlet, tensor<i64>, tensor<?x4xf32>, tensor<i64>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>) -> ()
        "pd_cf.yield"(%107, %105, %52, %101, %108) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x4xf32>, tensor<i64>) -> ()
      }) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x4xf32>, tensor<i64>) -> (tensor<i64>, tensor<i64>, tensor<?x4xf32>, tensor<i64>)
      %47 = "pd.greater_than"(%46#3, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %48:7 = "pd.while"(%47, %46#3, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8) ({
      ^bb0(%arg9: tensor<i64>, %arg10: tensor<?x4xf32>, %arg11: tensor<?x?x3xf32>, %arg12: tensor<12x3xf32>, %arg13: tensor<12xf32>, %arg14: tensor<12x4xf32>, %arg15: tensor<12xf32>):
        %51:7 = "pd_cf.tuple_pop"(%stack_0#2) : (!pd_cf.outlet) -> (tensor<i64>, tensor<?x4xf32>, tensor<i64>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>)
        %52 = "pd_prim.pack"(%5, %51#2, %5) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
        %53 = "pd_prim.pack"(%2, %10, %3) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
        %54 = "pd.assign_value"() {dtype = i64, shape = array<i64: 3>, values = array<i64: 1, 1, 1>} : () -> tensor<3xi64>
        %55 = "pd_prim.slice"(%x0, %52, %53, %54) : (tensor<?x?x3xf32>, tensor<3xi64>, tensor<3xi64>, tensor<3xi64>) -> tensor<?x1x3xf32>
        %56 = "pd_prim.pack"(%2, %3) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
        %57 = "pd_prim.reshape"(%55, %56) : (tensor<?x1x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
        %58 = "pd.subtract"(%51#1, %51#6) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %59 = "pd.multiply"(%arg10, %51#5) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %60 = "pd.multiply"(%arg10, %58) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %61 = "pd.full"() {dtype = f32, shape = array<i64>, value = -1 : i64} : () -> tensor<f32>
        %62 = "pd.multiply"(%59, %61) : (tensor<?x4xf32>, tensor<f32>) -> tensor<?x4xf32>
        %63 = "pd.add"(%arg10, %62) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %64 = "pd.multiply"(%51#6, %51#6) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %65 = "pd.full"() {dtype = f32, shape = array<i64>, value = 1 : i64} : () -> tensor<f32>
        %66 = "pd.subtract"(%65, %64) : (tensor<f32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %67 = "pd.multiply"(%63, %66) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %68 = "pd.multiply"(%67, %51#3) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %69 = "pd.multiply"(%67, %51#4) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %70 = "pd.multiply"(%60, %51#5) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %71 = "pd.subtract"(%65, %51#5) : (tensor<f32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %72 = "pd.multiply"(%70, %71) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %73 = "pd.multiply"(%68, %51#4) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %74 = "pd.subtract"(%65, %51#4) : (tensor<f32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %75 = "pd.multiply"(%73, %74) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %76 = "pd_builtin.combine"(%75, %72, %69) : (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>) -> !pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>
        %77 = "pd.split_grad"(%76, %10) : (!pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>, tensor<i64>) -> tensor<?x12xf32>
        %78 = "pd_builtin.combine"(%75, %72, %67) : (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>) -> !pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>
        %79 = "pd.split_grad"(%78, %10) : (!pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>, tensor<i64>) -> tensor<?x12xf32>
        %80 = "pd_prim.reduce"(%77) {axes = array<i64: 0>, kind = "sum"} : (tensor<?x12xf32>) -> tensor<1x12xf32>
        %81 = "pd_prim.reshape"(%80, %38) : (tensor<1x12xf32>, tensor<1xi64>) -> tensor<12xf32>
        %82 = "pd.add"(%arg15, %81) : (tensor<12xf32>, tensor<12xf32>) -> tensor<12xf32>
        %83 = "pd_prim.dot"(%77, %gru_cell_0.w_1) : (tensor<?x12xf32>, tensor<12x4xf32>) -> tensor<?x4xf32>
        %84 = "pd.add"(%59, %83) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %85 = "pd.transpose"(%51#1) {perm = array<i64: 1, 0>} : (tensor<?x4xf32>) -> tensor<4x?xf32>
        %86 = "pd_prim.dot"(%85, %77) : (tensor<4x?xf32>, tensor<?x12xf32>) -> tensor<4x12xf32>
        %87 = "pd.transpose"(%86) {perm = array<i64: 1, 0>} : (tensor<4x12xf32>) -> tensor<12x4xf32>
        %88 = "pd.add"(%arg14, %87) : (tensor<12x4xf32>, tensor<12x4xf32>) -> tensor<12x4xf32>
        %89 = "pd_prim.reduce"(%79) {axes = array<i64: 0>, kind = "sum"} : (tensor<?x12xf32>) -> tensor<1x12xf32>
        %90 = "pd_prim.reshape"(%89, %38) : (tensor<1x12xf32>, tensor<1xi64>) -> tensor<12xf32>
        %91 = "pd.add"(%arg13, %90) : (tensor<12xf32>, tensor<12xf32>) -> tensor<12xf32>
        %92 = "pd_prim.dot"(%79, %gru_cell_0.w_0) : (tensor<?x12xf32>, tensor<12x3xf32>) -> tensor<?x3xf32>
        %93 = "pd.transpose"(%57) {perm = array<i64: 1, 0>} : (tensor<?x3xf32>) -> tensor<3x?xf32>
        %94 = "pd_prim.dot"(%93, %79) : (tensor<3x?xf32>, tensor<?x12xf32>) -> tensor<3x12xf32>
        %95 = "pd.transpose"(%94) {perm = array<i64: 1, 0>} : (tensor<3x12xf32>) -> tensor<12x3xf32>
        %96 = "pd.add"(%arg12, %95) : (tensor<12x3xf32>, tensor<12x3xf32>) -> tensor<12x3xf32>
        %97 = "pd_prim.reshape"(%92, %53) : (tensor<?x3xf32>, tensor<3xi64>) -> tensor<?x1x3xf32>
        %98 = "pd.multiply"(%51#0, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %99 = "pd.add"(%98, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %100 = "pd.greater_equal"(%99, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %101 = "pd.cast"(%100) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %102 = "pd.multiply"(%0, %101) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %103 = "pd.multiply"(%102, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %104 = "pd.add"(%103, %98) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %105 = "pd.add"(%104, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %106 = "pd.greater_equal"(%105, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %107 = "pd.cast"(%106) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %108 = "pd.multiply"(%0, %107) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %109 = "pd.add"(%102, %108) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %110 = "pd.add"(%109, %51#0) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %111 = "pd_prim.pack"(%5, %110, %5) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
        %112 = "pd_prim.update_slice"(%arg11, %97, %111, %54) {accumulate = true} : (tensor<?x?x3xf32>, tensor<?x1x3xf32>, tensor<3xi64>, tensor<3xi64>) -> tensor<?x?x3xf32>
        %113 = "pd.greater_than"(%arg9, %10) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %114 = "pd.subtract"(%arg9, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        "pd_cf.yield"(%113, %114, %84, %112, %96, %91, %88, %82) : (tensor<i1>, tensor<i64>, tensor<?x4xf32>, tensor<?x?x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>) -> ()
      }) : (tensor<i1>, tensor<i64>, tensor<?x4xf32>, tensor<?x?x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>) -> (tensor<i64>, tensor<?x4xf32>, tensor<?x?x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>)
      %49 = "pd.greater_than"(%arg2, %10) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %50 = "pd.subtract"(%arg2, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%49, %50, %48#1, %48#2, %48#3, %48#4, %48#5, %48#6) : (tensor<i1>, tensor<i64>, tensor<?x4xf32>, tensor<?x?x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<?x4xf32>, tensor<?x?x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>) -> (tensor<i64>, tensor<?x4xf32>, tensor<?x?x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>)
    return %18, %43#2, %43#3, %43#5, %43#4, %43#6, %32, %28 : tensor<?x2xf32>, tensor<?x?x3xf32>, tensor<12x3xf32>, tensor<12x4xf32>, tensor<12xf32>, tensor<12xf32>, tensor<4x2xf32>, tensor<2xf32>
  }
}
