module {
  func.func @main(%x0: tensor<?x?x3xf32> {pd.name = "x0"}, %fetch_name_0_grad: tensor<?x2xf32> {pd.name = "fetch_name_0_grad"}) -> (tensor<?x2xf32> {pd.name = "fetch_name_0"}, tensor<?x?x3xf32> {pd.name = "x0_grad"}, tensor<12x3xf32> {pd.name = "gru_cell_0.w_0_grad"}, tensor<12x4xf32> {pd.name = "gru_cell_0.w_1_grad"}, tensor<12xf32> {pd.name = "gru_cell_0.b_0_grad"}, tensor<12xf32> {pd.name = "gru_cell_0.b_1_grad"}, tensor<4x2xf32> {pd.name = "linear_0.w_0_grad"}, tensor<2xf32> {pd.name = "linear_0.b_0_grad"}) {
    %0 = "pd_prim.dim"(%x0) {axis = 1 : i64} : (tensor<?x?x3xf32>) -> tensor<i64>
    %1 = "pd_prim.dim"(%x0) {axis = 0 : i64} : (tensor<?x?x3xf32>) -> tensor<i64>
    %2 = "pd_prim.dim"(%fetch_name_0_grad) {axis = 0 : i64} : (tensor<?x2xf32>) -> tensor<i64>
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
    %8 = "pd_prim.pack"(%1, %7) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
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
        %51 = "pd.add"(%0, %arg8) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %52 = "pd.greater_equal"(%51, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %53 = "pd.cast"(%52) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %54 = "pd.full"() {dtype = i64, shape = array<i64>, value = -1 : i64} : () -> tensor<i64>
        %55 = "pd.multiply"(%arg8, %54) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %56 = "pd.add"(%0, %55) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %57 = "pd.add"(%56, %54) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %58 = "pd.greater_equal"(%57, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %59 = "pd.cast"(%58) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %60 = "pd.minimum"(%53, %59) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        "pd_prim.check"(%60, %arg8, %0) {blanks = array<i64: 26, 43>, message = "an index is out of range: ? for the extent ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
        %61 = "pd.add"(%55, %54) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %62 = "pd.greater_equal"(%61, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %63 = "pd.cast"(%62) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %64 = "pd.multiply"(%0, %63) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %65 = "pd.add"(%64, %arg8) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %66 = "pd.greater_equal"(%65, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %67 = "pd.cast"(%66) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %68 = "pd.multiply"(%64, %54) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %69 = "pd.add"(%0, %68) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %70 = "pd.add"(%69, %55) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %71 = "pd.add"(%70, %54) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %72 = "pd.greater_equal"(%71, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %73 = "pd.cast"(%72) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %74 = "pd.minimum"(%67, %73) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        "pd_prim.check"(%74, %65, %0) {blanks = array<i64: 26, 43>, message = "an index is out of range: ? for the extent ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
        %75 = "pd.add"(%0, %64) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %76 = "pd.add"(%75, %arg8) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %77 = "pd.greater_equal"(%76, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %78 = "pd.cast"(%77) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %79 = "pd.minimum"(%73, %78) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        "pd_prim.check"(%79, %65, %0) {blanks = array<i64: 26, 43>, message = "an index is out of range: ? for the extent ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
        %80 = "pd.add"(%68, %55) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %81 = "pd.add"(%80, %54) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %82 = "pd.greater_equal"(%81, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %83 = "pd.cast"(%82) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %84 = "pd.multiply"(%0, %83) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %85 = "pd.add"(%64, %84) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %86 = "pd.add"(%85, %arg8) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %87 = "pd_prim.pack"(%5, %86, %5) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
        %88 = "pd_prim.pack"(%1, %10, %3) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
        %89 = "pd.assign_value"() {dtype = i64, shape = array<i64: 3>, values = array<i64: 1, 1, 1>} : () -> tensor<3xi64>
        %90 = "pd_prim.slice"(%x0, %87, %88, %89) : (tensor<?x?x3xf32>, tensor<3xi64>, tensor<3xi64>, tensor<3xi64>) -> tensor<?x1x3xf32>
        %91 = "pd_prim.pack"(%1, %3) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
        %92 = "pd_prim.reshape"(%90, %91) : (tensor<?x1x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
        %93 = "pd.transpose"(%gru_cell_0.w_0) {perm = array<i64: 1, 0>} : (tensor<12x3xf32>) -> tensor<3x12xf32>
        %94 = "pd_prim.dot"(%92, %93) : (tensor<?x3xf32>, tensor<3x12xf32>) -> tensor<?x12xf32>
        %95 = "pd.add"(%94, %gru_cell_0.b_0) : (tensor<?x12xf32>, tensor<12xf32>) -> tensor<?x12xf32>
        %96 = "pd.transpose"(%gru_cell_0.w_1) {perm = array<i64: 1, 0>} : (tensor<12x4xf32>) -> tensor<4x12xf32>
        %97 = "pd_prim.dot"(%arg9, %96) : (tensor<?x4xf32>, tensor<4x12xf32>) -> tensor<?x12xf32>
        %98 = "pd.add"(%97, %gru_cell_0.b_1) : (tensor<?x12xf32>, tensor<12xf32>) -> tensor<?x12xf32>
        %99 = "pd.assign_value"() {dtype = i64, shape = array<i64: 3>, values = array<i64: 4, 4, 4>} : () -> tensor<3xi64>
        %100 = "pd.split"(%95, %99, %10) : (tensor<?x12xf32>, tensor<3xi64>, tensor<i64>) -> !pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>
        %101:3 = "pd_builtin.split"(%100) : (!pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>) -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>)
        %102 = "pd.split"(%98, %99, %10) : (tensor<?x12xf32>, tensor<3xi64>, tensor<i64>) -> !pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>
        %103:3 = "pd_builtin.split"(%102) : (!pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>) -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>)
        %104 = "pd.add"(%101#0, %103#0) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %105 = "pd.sigmoid"(%104) : (tensor<?x4xf32>) -> tensor<?x4xf32>
        %106 = "pd.add"(%101#1, %103#1) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %107 = "pd.sigmoid"(%106) : (tensor<?x4xf32>) -> tensor<?x4xf32>
        %108 = "pd.multiply"(%105, %103#2) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %109 = "pd.add"(%101#2, %108) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %110 = "pd.tanh"(%109) : (tensor<?x4xf32>) -> tensor<?x4xf32>
        %111 = "pd.subtract"(%arg9, %110) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %112 = "pd.multiply"(%111, %107) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %113 = "pd.add"(%112, %110) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %114 = "pd.less_than"(%50, %12) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %115 = "pd_prim.reshape"(%114, %4) : (tensor<i1>, tensor<0xi64>) -> tensor<i1>
        %116 = "pd.bitwise_or"(%115, %45) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %117 = "pd.add"(%arg6, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %118 = "pd.less_than"(%117, %arg2) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %119 = "pd.bitwise_and"(%116, %118) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        "pd_cf.yield"(%119, %117, %115, %50, %113) : (tensor<i1>, tensor<i64>, tensor<i1>, tensor<i64>, tensor<?x4xf32>) -> ()
      }) {pyir.segment} : (tensor<i1>, tensor<i64>, tensor<i1>, tensor<i64>, tensor<?x4xf32>) -> (tensor<i64>, tensor<i1>, tensor<i64>, tensor<?x4xf32>)
      %47 = "pd.add"(%arg2, %15) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %48 = "pd.add"(%arg5, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack#1, %arg3, %arg4, %46#0) : (!pd_cf.inlet, tensor<i64>, tensor<?x4xf32>, tensor<i64>) -> ()
      "pd_cf.yield"(%46#1, %47, %46#2, %46#3, %48) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x4xf32>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x4xf32>, tensor<i64>) -> (tensor<i64>, tensor<i64>, tensor<?x4xf32>, tensor<i64>)
    %17 = "pd_prim.dot"(%16#2, %linear_0.w_0) : (tensor<?x4xf32>, tensor<4x2xf32>) -> tensor<?x2xf32>
    %18 = "pd.add"(%17, %linear_0.b_0) : (tensor<?x2xf32>, tensor<2xf32>) -> tensor<?x2xf32>
    %19 = "pd.full"() {dtype = i64, shape = array<i64>, value = -1 : i64} : () -> tensor<i64>
    %20 = "pd.multiply"(%1, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %21 = "pd.add"(%20, %2) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %22 = "pd.equal"(%21, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %23 = "pd.cast"(%22) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%23, %2, %1) {blanks = array<i64: 78, 89>, message = "the cotangent fetch_name_0_grad and its output must have the same shape, not [?, 2] and [?, 2]"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
    %24 = "pd_prim.pack"(%1, %15) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %25 = "pd_prim.reshape"(%fetch_name_0_grad, %24) : (tensor<?x2xf32>, tensor<2xi64>) -> tensor<?x2xf32>
    %26 = "pd_prim.reduce"(%25) {axes = array<i64: 0>, kind = "sum"} : (tensor<?x2xf32>) -> tensor<1x2xf32>
    %27 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 2>} : () -> tensor<1xi64>
    %28 = "pd_prim.reshape"(%26, %27) : (tensor<1x2xf32>, tensor<1xi64>) -> tensor<2xf32>
    %29 = "pd.transpose"(%linear_0.w_0) {perm = array<i64: 1, 0>} : (tensor<4x2xf32>) -> tensor<2x4xf32>
    %30 = "pd_prim.dot"(%25, %29) : (tensor<?x2xf32>, tensor<2x4xf32>) -> tensor<?x4xf32>
    %31 = "pd.transpose"(%16#2) {perm = array<i64: 1, 0>} : (tensor<?x4xf32>) -> tensor<4x?xf32>
    %32 = "pd_prim.dot"(%31, %25) : (tensor<4x?xf32>, tensor<?x2xf32>) -> tensor<4x2xf32>
    %33 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0 : i64} : () -> tensor<f32>
    %34 = "pd_prim.pack"(%1, %0, %3) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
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
        %53 = "pd.add"(%0, %arg10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %54 = "pd.greater_equal"(%53, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %55 = "pd.cast"(%54) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %56 = "pd.multiply"(%arg10, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %57 = "pd.add"(%0, %56) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %58 = "pd.add"(%57, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %59 = "pd.greater_equal"(%58, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %60 = "pd.cast"(%59) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %61 = "pd.minimum"(%55, %60) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        "pd_prim.check"(%61, %arg10, %0) {blanks = array<i64: 26, 43>, message = "an index is out of range: ? for the extent ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
        %62 = "pd.add"(%56, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %63 = "pd.greater_equal"(%62, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %64 = "pd.cast"(%63) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %65 = "pd.multiply"(%0, %64) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %66 = "pd.add"(%65, %arg10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %67 = "pd.greater_equal"(%66, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %68 = "pd.cast"(%67) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %69 = "pd.multiply"(%65, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %70 = "pd.add"(%0, %69) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %71 = "pd.add"(%70, %56) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %72 = "pd.add"(%71, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %73 = "pd.greater_equal"(%72, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %74 = "pd.cast"(%73) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %75 = "pd.minimum"(%68, %74) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        "pd_prim.check"(%75, %66, %0) {blanks = array<i64: 26, 43>, message = "an index is out of range: ? for the extent ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
        %76 = "pd.add"(%0, %65) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %77 = "pd.add"(%76, %arg10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %78 = "pd.greater_equal"(%77, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %79 = "pd.cast"(%78) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %80 = "pd.minimum"(%74, %79) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        "pd_prim.check"(%80, %66, %0) {blanks = array<i64: 26, 43>, message = "an index is out of range: ? for the extent ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
        %81 = "pd.add"(%69, %56) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %82 = "pd.add"(%81, %19) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %83 = "pd.greater_equal"(%82, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %84 = "pd.cast"(%83) {dtype = i64} : (tensor<i1>) -> tensor<i64>
        %85 = "pd.multiply"(%0, %84) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %86 = "pd.add"(%65, %85) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %87 = "pd.add"(%86, %arg10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %88 = "pd_prim.pack"(%5, %87, %5) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
        %89 = "pd_prim.pack"(%1, %10, %3) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
        %90 = "pd.assign_value"() {dtype = i64, shape = array<i64: 3>, values = array<i64: 1, 1, 1>} : () -> tensor<3xi64>
        %91 = "pd_prim.slice"(%x0, %88, %89, %90) : (tensor<?x?x3xf32>, tensor<3xi64>, tensor<3xi64>, tensor<3xi64>) -> tensor<?x1x3xf32>
        %92 = "pd_prim.pack"(%1, %3) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
        %93 = "pd_prim.reshape"(%91, %92) : (tensor<?x1x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
        %94 = "pd.transpose"(%gru_cell_0.w_0) {perm = array<i64: 1, 0>} : (tensor<12x3xf32>) -> tensor<3x12xf32>
        %95 = "pd_prim.dot"(%93, %94) : (tensor<?x3xf32>, tensor<3x12xf32>) -> tensor<?x12xf32>
        %96 = "pd.add"(%95, %gru_cell_0.b_0) : (tensor<?x12xf32>, tensor<12xf32>) -> tensor<?x12xf32>
        %97 = "pd.transpose"(%gru_cell_0.w_1) {perm = array<i64: 1, 0>} : (tensor<12x4xf32>) -> tensor<4x12xf32>
        %98 = "pd_prim.dot"(%arg11, %97) : (tensor<?x4xf32>, tensor<4x12xf32>) -> tensor<?x12xf32>
        %99 = "pd.add"(%98, %gru_cell_0.b_1) : (tensor<?x12xf32>, tensor<12xf32>) -> tensor<?x12xf32>
        %100 = "pd.assign_value"() {dtype = i64, shape = array<i64: 3>, values = array<i64: 4, 4, 4>} : () -> tensor<3xi64>
        %101 = "pd.split"(%96, %100, %10) : (tensor<?x12xf32>, tensor<3xi64>, tensor<i64>) -> !pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>
        %102:3 = "pd_builtin.split"(%101) : (!pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>) -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>)
        %103 = "pd.split"(%99, %100, %10) : (tensor<?x12xf32>, tensor<3xi64>, tensor<i64>) -> !pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>
        %104:3 = "pd_builtin.split"(%103) : (!pd.vec<tuple<tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>>>) -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>)
        %105 = "pd.add"(%102#0, %104#0) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %106 = "pd.sigmoid"(%105) : (tensor<?x4xf32>) -> tensor<?x4xf32>
        %107 = "pd.add"(%102#1, %104#1) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %108 = "pd.sigmoid"(%107) : (tensor<?x4xf32>) -> tensor<?x4xf32>
        %109 = "pd.multiply"(%106, %104#2) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %110 = "pd.add"(%102#2, %109) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %111 = "pd.tanh"(%110) : (tensor<?x4xf32>) -> tensor<?x4xf32>
        %112 = "pd.subtract"(%arg11, %111) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %113 = "pd.multiply"(%112, %108) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %114 = "pd.add"(%113, %111) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %115 = "pd.less_than"(%52, %12) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %116 = "pd_prim.reshape"(%115, %4) : (tensor<i1>, tensor<0xi64>) -> tensor<i1>
        %117 = "pd.bitwise_or"(%116, %45) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %118 = "pd.add"(%arg9, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %119 = "pd.less_than"(%118, %44#2) : (tensor<i64>, tensor<i64>) -> tensor<i1>
        %120 = "pd.bitwise_and"(%117, %119) : (tensor<i1>, tensor<i1>) -> tensor<i1>
        %121 = "pd.add"(%arg12, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        "pd_cf.tuple_push"(%stack_0#1, %arg10, %arg11, %87, %104#2, %106, %108, %111) : (!pd_cf.inlet, tensor<i64>, tensor<?x4xf32>, tensor<i64>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>) -> ()
        "pd_cf.yield"(%120, %118, %52, %114, %121) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x4xf32>, tensor<i64>) -> ()
      }) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x4xf32>, tensor<i64>) -> (tensor<i64>, tensor<i64>, tensor<?x4xf32>, tensor<i64>)
      %47 = "pd.greater_than"(%46#3, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %48:7 = "pd.while"(%47, %46#3, %arg3, %arg4, %arg5, %arg6, %arg7, %arg8) ({
      ^bb0(%arg9: tensor<i64>, %arg10: tensor<?x4xf32>, %arg11: tensor<?x?x3xf32>, %arg12: tensor<12x3xf32>, %arg13: tensor<12xf32>, %arg14: tensor<12x4xf32>, %arg15: tensor<12xf32>):
        %51:7 = "pd_cf.tuple_pop"(%stack_0#2) : (!pd_cf.outlet) -> (tensor<i64>, tensor<?x4xf32>, tensor<i64>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>)
        %52 = "pd_prim.pack"(%5, %51#2, %5) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
        %53 = "pd_prim.pack"(%1, %10, %3) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
        %54 = "pd.assign_value"() {dtype = i64, shape = array<i64: 3>, values = array<i64: 1, 1, 1>} : () -> tensor<3xi64>
        %55 = "pd_prim.slice"(%x0, %52, %53, %54) : (tensor<?x?x3xf32>, tensor<3xi64>, tensor<3xi64>, tensor<3xi64>) -> tensor<?x1x3xf32>
        %56 = "pd_prim.pack"(%1, %3) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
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
        %84 = "pd.transpose"(%51#1) {perm = array<i64: 1, 0>} : (tensor<?x4xf32>) -> tensor<4x?xf32>
        %85 = "pd_prim.dot"(%84, %77) : (tensor<4x?xf32>, tensor<?x12xf32>) -> tensor<4x12xf32>
        %86 = "pd.add"(%59, %83) : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
        %87 = "pd.transpose"(%85) {perm = array<i64: 1, 0>} : (tensor<4x12xf32>) -> tensor<12x4xf32>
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
        "pd_cf.yield"(%113, %114, %86, %112, %96, %91, %88, %82) : (tensor<i1>, tensor<i64>, tensor<?x4xf32>, tensor<?x?x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>) -> ()
      }) {pyir.backward} : (tensor<i1>, tensor<i64>, tensor<?x4xf32>, tensor<?x?x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>) -> (tensor<i64>, tensor<?x4xf32>, tensor<?x?x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>)
      %49 = "pd.greater_than"(%arg2, %10) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %50 = "pd.subtract"(%arg2, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%49, %50, %48#1, %48#2, %48#3, %48#4, %48#5, %48#6) : (tensor<i1>, tensor<i64>, tensor<?x4xf32>, tensor<?x?x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>) -> ()
    }) {pyir.backward} : (tensor<i1>, tensor<i64>, tensor<?x4xf32>, tensor<?x?x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>) -> (tensor<i64>, tensor<?x4xf32>, tensor<?x?x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>)
    return %18, %43#2, %43#3, %43#5, %43#4, %43#6, %32, %28 : tensor<?x2xf32>, tensor<?x?x3xf32>, tensor<12x3xf32>, tensor<12x4xf32>, tensor<12xf32>, tensor<12xf32>, tensor<4x2xf32>, tensor<2xf32>
  }
}
