module {
  func.func @main(%x0: tensor<1x4xf32> {pd.name = "x0"}, %x1: tensor<i64> {pd.name = "x1"}, %fetch_name_1_grad: tensor<?xf32> {pd.name = "fetch_name_1_grad"}) -> (tensor<?xi64> {pd.name = "fetch_name_0"}, tensor<?xf32> {pd.name = "fetch_name_1"}, tensor<1x4xf32> {pd.name = "x0_grad"}, tensor<5x3xf32> {pd.name = "embedding_0.w_0_grad"}, tensor<12x3xf32> {pd.name = "gru_cell_0.w_0_grad"}, tensor<12x4xf32> {pd.name = "gru_cell_0.w_1_grad"}, tensor<12xf32> {pd.name = "gru_cell_0.b_0_grad"}, tensor<12xf32> {pd.name = "gru_cell_0.b_1_grad"}, tensor<4x5xf32> {pd.name = "linear_0.w_0_grad"}, tensor<5xf32> {pd.name = "linear_0.b_0_grad"}) {
    %0 = "pd_prim.dim"(%fetch_name_1_grad) {axis = 0 : i64} : (tensor<?xf32>) -> tensor<i64>
    %linear_0.b_0 = "pd_builtin.parameter"() {parameter_name = "linear_0.b_0"} : () -> tensor<5xf32>
    %linear_0.w_0 = "pd_builtin.parameter"() {parameter_name = "linear_0.w_0"} : () -> tensor<4x5xf32>
    %gru_cell_0.b_1 = "pd_builtin.parameter"() {parameter_name = "gru_cell_0.b_1"} : () -> tensor<12xf32>
    %gru_cell_0.b_0 = "pd_builtin.parameter"() {parameter_name = "gru_cell_0.b_0"} : () -> tensor<12xf32>
    %gru_cell_0.w_1 = "pd_builtin.parameter"() {parameter_name = "gru_cell_0.w_1"} : () -> tensor<12x4xf32>
    %gru_cell_0.w_0 = "pd_builtin.parameter"() {parameter_name = "gru_cell_0.w_0"} : () -> tensor<12x3xf32>
    %embedding_0.w_0 = "pd_builtin.parameter"() {parameter_name = "embedding_0.w_0"} : () -> tensor<5x3xf32>
    %1 = "pd.full"() {dtype = i64, shape = array<i64: 1>, value = 0.000000e+00 : f64} : () -> tensor<1xi64>
    %2 = "pd.create_array"() : () -> !pd.array<tensor<1xi64>>
    %3 = "pd.create_array"() : () -> !pd.array<tensor<1xf32>>
    %4 = "pd.full"() {dtype = i1, shape = array<i64>, value = 0.000000e+00 : f64} : () -> tensor<i1>
    %5 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0.000000e+00 : f64} : () -> tensor<i64>
    %6 = "pd.less_than"(%5, %x1) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %7 = "pd.bitwise_not"(%4) : (tensor<i1>) -> tensor<i1>
    %8 = "pd.bitwise_and"(%6, %7) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    %9 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0 : i64} : () -> tensor<i64>
    %stack:3 = "pd_cf.stack_create"() {is_balanced = true} : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
    %10:7 = "pd.while"(%8, %4, %5, %x0, %1, %2, %3, %9) ({
    ^bb0(%arg3: tensor<i1>, %arg4: tensor<i64>, %arg5: tensor<1x4xf32>, %arg6: tensor<1xi64>, %arg7: !pd.array<tensor<1xi64>>, %arg8: !pd.array<tensor<1xf32>>, %arg9: tensor<i64>):
      %55 = "pd.greater_equal"(%arg6, %9) : (tensor<1xi64>, tensor<i64>) -> tensor<1xi1>
      %56 = "pd.full"() {dtype = i64, shape = array<i64>, value = 5 : i64} : () -> tensor<i64>
      %57 = "pd.less_than"(%arg6, %56) : (tensor<1xi64>, tensor<i64>) -> tensor<1xi1>
      %58 = "pd.bitwise_and"(%55, %57) : (tensor<1xi1>, tensor<1xi1>) -> tensor<1xi1>
      %59 = "pd_prim.element"(%58) {position = array<i64: 0>} : (tensor<1xi1>) -> tensor<i64>
      %60 = "pd.assign_value"() {dtype = i64, shape = array<i64: 0>, values = array<i64>} : () -> tensor<0xi64>
      "pd_prim.check"(%59) {message = "an index is out of range"} : (tensor<i64>) -> ()
      %61 = "pd_prim.gather"(%embedding_0.w_0, %arg6) {axis = 0 : i64} : (tensor<5x3xf32>, tensor<1xi64>) -> tensor<1x3xf32>
      %62 = "pd.transpose"(%gru_cell_0.w_0) {perm = array<i64: 1, 0>} : (tensor<12x3xf32>) -> tensor<3x12xf32>
      %63 = "pd_prim.dot"(%61, %62) : (tensor<1x3xf32>, tensor<3x12xf32>) -> tensor<1x12xf32>
      %64 = "pd.add"(%63, %gru_cell_0.b_0) : (tensor<1x12xf32>, tensor<12xf32>) -> tensor<1x12xf32>
      %65 = "pd.transpose"(%gru_cell_0.w_1) {perm = array<i64: 1, 0>} : (tensor<12x4xf32>) -> tensor<4x12xf32>
      %66 = "pd_prim.dot"(%arg5, %65) : (tensor<1x4xf32>, tensor<4x12xf32>) -> tensor<1x12xf32>
      %67 = "pd.add"(%66, %gru_cell_0.b_1) : (tensor<1x12xf32>, tensor<12xf32>) -> tensor<1x12xf32>
      %68 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
      %69 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 0, 0>} : () -> tensor<2xi64>
      %70 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 4>} : () -> tensor<2xi64>
      %71 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 1>} : () -> tensor<2xi64>
      %72 = "pd_prim.slice"(%64, %69, %70, %71) : (tensor<1x12xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x4xf32>
      %73 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 0, 4>} : () -> tensor<2xi64>
      %74 = "pd_prim.slice"(%64, %73, %70, %71) : (tensor<1x12xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x4xf32>
      %75 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 0, 8>} : () -> tensor<2xi64>
      %76 = "pd_prim.slice"(%64, %75, %70, %71) : (tensor<1x12xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x4xf32>
      %77 = "pd_prim.slice"(%67, %69, %70, %71) : (tensor<1x12xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x4xf32>
      %78 = "pd_prim.slice"(%67, %73, %70, %71) : (tensor<1x12xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x4xf32>
      %79 = "pd_prim.slice"(%67, %75, %70, %71) : (tensor<1x12xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x4xf32>
      %80 = "pd.add"(%72, %77) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %81 = "pd.full"() {dtype = f32, shape = array<i64>, value = -1 : i64} : () -> tensor<f32>
      %82 = "pd.multiply"(%80, %81) : (tensor<1x4xf32>, tensor<f32>) -> tensor<1x4xf32>
      %83 = "pd.exp"(%82) : (tensor<1x4xf32>) -> tensor<1x4xf32>
      %84 = "pd.full"() {dtype = f32, shape = array<i64>, value = 1 : i64} : () -> tensor<f32>
      %85 = "pd.add"(%84, %83) : (tensor<f32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %86 = "pd.divide"(%84, %85) : (tensor<f32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %87 = "pd.add"(%74, %78) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %88 = "pd.multiply"(%87, %81) : (tensor<1x4xf32>, tensor<f32>) -> tensor<1x4xf32>
      %89 = "pd.exp"(%88) : (tensor<1x4xf32>) -> tensor<1x4xf32>
      %90 = "pd.add"(%84, %89) : (tensor<f32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %91 = "pd.divide"(%84, %90) : (tensor<f32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %92 = "pd.multiply"(%86, %79) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %93 = "pd.add"(%76, %92) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %94 = "pd.tanh"(%93) : (tensor<1x4xf32>) -> tensor<1x4xf32>
      %95 = "pd.subtract"(%arg5, %94) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %96 = "pd.multiply"(%95, %91) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %97 = "pd.add"(%96, %94) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %98 = "pd_prim.dot"(%97, %linear_0.w_0) : (tensor<1x4xf32>, tensor<4x5xf32>) -> tensor<1x5xf32>
      %99 = "pd.add"(%98, %linear_0.b_0) : (tensor<1x5xf32>, tensor<5xf32>) -> tensor<1x5xf32>
      %100 = "pd_prim.reduce"(%99) {axes = array<i64: 1>, kind = "max"} : (tensor<1x5xf32>) -> tensor<1x1xf32>
      %101 = "pd.subtract"(%99, %100) : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xf32>
      %102 = "pd.exp"(%101) : (tensor<1x5xf32>) -> tensor<1x5xf32>
      %103 = "pd_prim.reduce"(%102) {axes = array<i64: 1>, kind = "sum"} : (tensor<1x5xf32>) -> tensor<1x1xf32>
      %104 = "pd.log"(%103) : (tensor<1x1xf32>) -> tensor<1x1xf32>
      %105 = "pd.subtract"(%101, %104) : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xf32>
      %106 = "pd_prim.reduce"(%105) {axes = array<i64: 1>, kind = "max"} : (tensor<1x5xf32>) -> tensor<1x1xf32>
      %107 = "pd.equal"(%105, %106) : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xi1>
      %108 = "pd.not_equal"(%105, %105) : (tensor<1x5xf32>, tensor<1x5xf32>) -> tensor<1x5xi1>
      %109 = "pd.bitwise_or"(%107, %108) : (tensor<1x5xi1>, tensor<1x5xi1>) -> tensor<1x5xi1>
      %110 = "pd_prim.iota"(%9, %68, %56) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<5xi64>
      %111 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 5>} : () -> tensor<2xi64>
      %112 = "pd_prim.reshape"(%110, %111) : (tensor<5xi64>, tensor<2xi64>) -> tensor<1x5xi64>
      %113 = "pd.where"(%109, %112, %56) : (tensor<1x5xi1>, tensor<1x5xi64>, tensor<i64>) -> tensor<1x5xi64>
      %114 = "pd_prim.reduce"(%113) {axes = array<i64: 1>, kind = "min"} : (tensor<1x5xi64>) -> tensor<1x1xi64>
      %115 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 1>} : () -> tensor<1xi64>
      %116 = "pd_prim.reshape"(%114, %115) : (tensor<1x1xi64>, tensor<1xi64>) -> tensor<1xi64>
      %117 = "pd.array_length"(%arg7) : (!pd.array<tensor<1xi64>>) -> tensor<1xi64>
      %118 = "pd_prim.element"(%117) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
      %119 = "pd_prim.array_set"(%arg7, %118, %116) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<1xi64>>, tensor<i64>, tensor<1xi64>) -> !pd.array<tensor<1xi64>>
      %120 = "pd_prim.reshape"(%106, %115) : (tensor<1x1xf32>, tensor<1xi64>) -> tensor<1xf32>
      %121 = "pd.array_length"(%arg8) : (!pd.array<tensor<1xf32>>) -> tensor<1xi64>
      %122 = "pd_prim.element"(%121) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
      %123 = "pd_prim.array_set"(%arg8, %122, %120) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<1xf32>>, tensor<i64>, tensor<1xf32>) -> !pd.array<tensor<1xf32>>
      %124 = "pd_prim.reshape"(%114, %60) : (tensor<1x1xi64>, tensor<0xi64>) -> tensor<i64>
      %125 = "pd.full"() {dtype = i64, shape = array<i64>, value = 2.000000e+00 : f64} : () -> tensor<i64>
      %126 = "pd.equal"(%124, %125) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %127 = "pd.if"(%126) ({
        %134 = "pd.full"() {dtype = i1, shape = array<i64>, value = 1.000000e+00 : f64} : () -> tensor<i1>
        "pd_cf.yield"(%134) : (tensor<i1>) -> ()
      }, {
        "pd_cf.yield"(%arg3) : (tensor<i1>) -> ()
      }) : (tensor<i1>) -> tensor<i1>
      %128 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1.000000e+00 : f64} : () -> tensor<i64>
      %129 = "pd.add"(%arg4, %128) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %130 = "pd.less_than"(%129, %x1) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %131 = "pd.bitwise_not"(%127) : (tensor<i1>) -> tensor<i1>
      %132 = "pd.bitwise_and"(%130, %131) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %133 = "pd.add"(%arg9, %68) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack#1, %arg5, %arg6, %61, %79, %86, %91, %94, %105, %106, %122) : (!pd_cf.inlet, tensor<1x4xf32>, tensor<1xi64>, tensor<1x3xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x5xf32>, tensor<1x1xf32>, tensor<i64>) -> ()
      "pd_cf.yield"(%132, %127, %129, %97, %116, %119, %123, %133) : (tensor<i1>, tensor<i1>, tensor<i64>, tensor<1x4xf32>, tensor<1xi64>, !pd.array<tensor<1xi64>>, !pd.array<tensor<1xf32>>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i1>, tensor<i64>, tensor<1x4xf32>, tensor<1xi64>, !pd.array<tensor<1xi64>>, !pd.array<tensor<1xf32>>, tensor<i64>) -> (tensor<i1>, tensor<i64>, tensor<1x4xf32>, tensor<1xi64>, !pd.array<tensor<1xi64>>, !pd.array<tensor<1xf32>>, tensor<i64>)
    %11 = "pd.array_length"(%10#4) : (!pd.array<tensor<1xi64>>) -> tensor<1xi64>
    %12 = "pd_prim.element"(%11) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
    %13 = "pd.full"() {dtype = i64, shape = array<i64>, value = -1 : i64} : () -> tensor<i64>
    %14 = "pd.add"(%12, %13) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %15 = "pd.greater_equal"(%14, %9) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %16 = "pd.cast"(%15) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%16) {message = "the array is empty"} : (tensor<i64>) -> ()
    %17 = "pd_prim.pack"(%12) : (tensor<i64>) -> tensor<1xi64>
    %18 = "pd_prim.broadcast"(%9, %17) : (tensor<i64>, tensor<1xi64>) -> tensor<?xi64>
    %19 = "pd.less_than"(%9, %12) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %20:3 = "pd.while"(%19, %9, %9, %18) ({
    ^bb0(%arg3: tensor<i64>, %arg4: tensor<i64>, %arg5: tensor<?xi64>):
      %55 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
      %56 = "pd.add"(%arg3, %55) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %57 = "pd.array_read"(%10#4, %arg3) : (!pd.array<tensor<1xi64>>, tensor<i64>) -> tensor<1xi64>
      %58 = "pd.add"(%arg4, %55) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %59 = "pd_prim.pack"(%arg4) : (tensor<i64>) -> tensor<1xi64>
      %60 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 1>} : () -> tensor<1xi64>
      %61 = "pd_prim.update_slice"(%arg5, %57, %59, %60) {accumulate = false} : (tensor<?xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xi64>
      %62 = "pd.less_than"(%56, %12) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      "pd_cf.yield"(%62, %56, %58, %61) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?xi64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?xi64>) -> (tensor<i64>, tensor<i64>, tensor<?xi64>)
    %21 = "pd.array_length"(%10#5) : (!pd.array<tensor<1xf32>>) -> tensor<1xi64>
    %22 = "pd_prim.element"(%21) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
    %23 = "pd.add"(%22, %13) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %24 = "pd.greater_equal"(%23, %9) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %25 = "pd.cast"(%24) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%25) {message = "the array is empty"} : (tensor<i64>) -> ()
    %26 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0 : i64} : () -> tensor<f32>
    %27 = "pd_prim.pack"(%22) : (tensor<i64>) -> tensor<1xi64>
    %28 = "pd_prim.broadcast"(%26, %27) : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
    %29 = "pd.less_than"(%9, %22) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %stack_0:3 = "pd_cf.stack_create"() {is_balanced = true} : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
    %30:4 = "pd.while"(%29, %9, %9, %28, %9) ({
    ^bb0(%arg3: tensor<i64>, %arg4: tensor<i64>, %arg5: tensor<?xf32>, %arg6: tensor<i64>):
      %55 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
      %56 = "pd.add"(%arg3, %55) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %57 = "pd.array_read"(%10#5, %arg3) : (!pd.array<tensor<1xf32>>, tensor<i64>) -> tensor<1xf32>
      %58 = "pd.add"(%arg4, %55) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %59 = "pd_prim.pack"(%arg4) : (tensor<i64>) -> tensor<1xi64>
      %60 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 1>} : () -> tensor<1xi64>
      %61 = "pd_prim.update_slice"(%arg5, %57, %59, %60) {accumulate = false} : (tensor<?xf32>, tensor<1xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
      %62 = "pd.less_than"(%56, %22) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %63 = "pd.add"(%arg6, %55) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack_0#1, %arg3, %arg4) : (!pd_cf.inlet, tensor<i64>, tensor<i64>) -> ()
      "pd_cf.yield"(%62, %56, %58, %61, %63) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?xf32>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?xf32>, tensor<i64>) -> (tensor<i64>, tensor<i64>, tensor<?xf32>, tensor<i64>)
    %31 = "pd.multiply"(%22, %13) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %32 = "pd.add"(%31, %0) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %33 = "pd.equal"(%32, %9) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %34 = "pd.cast"(%33) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%34) {message = "the cotangent fetch_name_1_grad and its output must have the same shape, not [?] and [?]"} : (tensor<i64>) -> ()
    %35 = "pd_prim.reshape"(%fetch_name_1_grad, %27) : (tensor<?xf32>, tensor<1xi64>) -> tensor<?xf32>
    %36 = "pd.create_array"() {dtype = f32} : () -> !pd.array<tensor<1xf32>>
    %37 = "pd.greater_than"(%30#3, %9) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %38:3 = "pd.while"(%37, %30#3, %35, %36) ({
    ^bb0(%arg3: tensor<i64>, %arg4: tensor<?xf32>, %arg5: !pd.array<tensor<1xf32>>):
      %55:2 = "pd_cf.tuple_pop"(%stack_0#2) : (!pd_cf.outlet) -> (tensor<i64>, tensor<i64>)
      %56 = "pd_prim.pack"(%55#1) : (tensor<i64>) -> tensor<1xi64>
      %57 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 1>} : () -> tensor<1xi64>
      %58 = "pd_prim.slice"(%arg4, %56, %57, %57) : (tensor<?xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<1xf32>
      %59 = "pd_prim.broadcast"(%26, %57) : (tensor<f32>, tensor<1xi64>) -> tensor<1xf32>
      %60 = "pd_prim.update_slice"(%arg4, %59, %56, %57) {accumulate = false} : (tensor<?xf32>, tensor<1xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
      %61 = "pd_prim.array_has"(%arg5, %55#0) : (!pd.array<tensor<1xf32>>, tensor<i64>) -> tensor<i1>
      %62 = "pd.if"(%61) ({
        %67 = "pd.array_read"(%arg5, %55#0) : (!pd.array<tensor<1xf32>>, tensor<i64>) -> tensor<1xf32>
        %68 = "pd.add"(%67, %58) : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
        "pd_cf.yield"(%68) : (tensor<1xf32>) -> ()
      }, {
        "pd_cf.yield"(%58) : (tensor<1xf32>) -> ()
      }) : (tensor<i1>) -> tensor<1xf32>
      %63 = "pd_prim.array_set"(%arg5, %55#0, %62) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<1xf32>>, tensor<i64>, tensor<1xf32>) -> !pd.array<tensor<1xf32>>
      %64 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
      %65 = "pd.greater_than"(%arg3, %64) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %66 = "pd.subtract"(%arg3, %64) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%65, %66, %60, %63) : (tensor<i1>, tensor<i64>, tensor<?xf32>, !pd.array<tensor<1xf32>>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<?xf32>, !pd.array<tensor<1xf32>>) -> (tensor<i64>, tensor<?xf32>, !pd.array<tensor<1xf32>>)
    %39 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 4>} : () -> tensor<2xi64>
    %40 = "pd_prim.broadcast"(%26, %39) : (tensor<f32>, tensor<2xi64>) -> tensor<1x4xf32>
    %41 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 5, 3>} : () -> tensor<2xi64>
    %42 = "pd_prim.broadcast"(%26, %41) : (tensor<f32>, tensor<2xi64>) -> tensor<5x3xf32>
    %43 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 12, 3>} : () -> tensor<2xi64>
    %44 = "pd_prim.broadcast"(%26, %43) : (tensor<f32>, tensor<2xi64>) -> tensor<12x3xf32>
    %45 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 12>} : () -> tensor<1xi64>
    %46 = "pd_prim.broadcast"(%26, %45) : (tensor<f32>, tensor<1xi64>) -> tensor<12xf32>
    %47 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 12, 4>} : () -> tensor<2xi64>
    %48 = "pd_prim.broadcast"(%26, %47) : (tensor<f32>, tensor<2xi64>) -> tensor<12x4xf32>
    %49 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 4, 5>} : () -> tensor<2xi64>
    %50 = "pd_prim.broadcast"(%26, %49) : (tensor<f32>, tensor<2xi64>) -> tensor<4x5xf32>
    %51 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 5>} : () -> tensor<1xi64>
    %52 = "pd_prim.broadcast"(%26, %51) : (tensor<f32>, tensor<1xi64>) -> tensor<5xf32>
    %53 = "pd.greater_than"(%10#6, %9) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %54:10 = "pd.while"(%53, %10#6, %40, %38#2, %42, %44, %46, %48, %46, %50, %52) ({
    ^bb0(%arg3: tensor<i64>, %arg4: tensor<1x4xf32>, %arg5: !pd.array<tensor<1xf32>>, %arg6: tensor<5x3xf32>, %arg7: tensor<12x3xf32>, %arg8: tensor<12xf32>, %arg9: tensor<12x4xf32>, %arg10: tensor<12xf32>, %arg11: tensor<4x5xf32>, %arg12: tensor<5xf32>):
      %55:10 = "pd_cf.tuple_pop"(%stack#2) : (!pd_cf.outlet) -> (tensor<1x4xf32>, tensor<1xi64>, tensor<1x3xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x5xf32>, tensor<1x1xf32>, tensor<i64>)
      %56 = "pd.subtract"(%55#0, %55#6) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %57 = "pd.multiply"(%56, %55#5) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %58 = "pd.add"(%57, %55#6) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %59 = "pd_prim.array_has"(%arg5, %55#9) : (!pd.array<tensor<1xf32>>, tensor<i64>) -> tensor<i1>
      %60 = "pd.if"(%59) ({
        %124 = "pd.array_read"(%arg5, %55#9) : (!pd.array<tensor<1xf32>>, tensor<i64>) -> tensor<1xf32>
        "pd_cf.yield"(%124) : (tensor<1xf32>) -> ()
      }, {
        %124 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 1>} : () -> tensor<1xi64>
        %125 = "pd_prim.broadcast"(%26, %124) : (tensor<f32>, tensor<1xi64>) -> tensor<1xf32>
        "pd_cf.yield"(%125) : (tensor<1xf32>) -> ()
      }) : (tensor<i1>) -> tensor<1xf32>
      %61 = "pd_prim.array_set"(%arg5, %55#9) {operandSegmentSizes = array<i32: 1, 1, 0>} : (!pd.array<tensor<1xf32>>, tensor<i64>) -> !pd.array<tensor<1xf32>>
      %62 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 1>} : () -> tensor<2xi64>
      %63 = "pd_prim.reshape"(%60, %62) : (tensor<1xf32>, tensor<2xi64>) -> tensor<1x1xf32>
      %64 = "pd.equal"(%55#7, %55#8) : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xi1>
      %65 = "pd.not_equal"(%55#7, %55#7) : (tensor<1x5xf32>, tensor<1x5xf32>) -> tensor<1x5xi1>
      %66 = "pd.bitwise_or"(%64, %65) : (tensor<1x5xi1>, tensor<1x5xi1>) -> tensor<1x5xi1>
      %67 = "pd.cast"(%66) {dtype = f32} : (tensor<1x5xi1>) -> tensor<1x5xf32>
      %68 = "pd_prim.reduce"(%67) {axes = array<i64: 1>, kind = "sum"} : (tensor<1x5xf32>) -> tensor<1x1xf32>
      %69 = "pd.full"() {dtype = f32, shape = array<i64>, value = 1 : i64} : () -> tensor<f32>
      %70 = "pd.maximum"(%68, %69) : (tensor<1x1xf32>, tensor<f32>) -> tensor<1x1xf32>
      %71 = "pd.divide"(%63, %70) : (tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<1x1xf32>
      %72 = "pd.where"(%66, %71, %26) : (tensor<1x5xi1>, tensor<1x1xf32>, tensor<f32>) -> tensor<1x5xf32>
      %73 = "pd.exp"(%55#7) : (tensor<1x5xf32>) -> tensor<1x5xf32>
      %74 = "pd_prim.reduce"(%72) {axes = array<i64: 1>, kind = "sum"} : (tensor<1x5xf32>) -> tensor<1x1xf32>
      %75 = "pd.multiply"(%73, %74) : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xf32>
      %76 = "pd.subtract"(%72, %75) : (tensor<1x5xf32>, tensor<1x5xf32>) -> tensor<1x5xf32>
      %77 = "pd_prim.reshape"(%76, %51) : (tensor<1x5xf32>, tensor<1xi64>) -> tensor<5xf32>
      %78 = "pd.add"(%arg12, %77) : (tensor<5xf32>, tensor<5xf32>) -> tensor<5xf32>
      %79 = "pd.transpose"(%linear_0.w_0) {perm = array<i64: 1, 0>} : (tensor<4x5xf32>) -> tensor<5x4xf32>
      %80 = "pd_prim.dot"(%76, %79) : (tensor<1x5xf32>, tensor<5x4xf32>) -> tensor<1x4xf32>
      %81 = "pd.add"(%arg4, %80) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %82 = "pd.transpose"(%58) {perm = array<i64: 1, 0>} : (tensor<1x4xf32>) -> tensor<4x1xf32>
      %83 = "pd_prim.dot"(%82, %76) : (tensor<4x1xf32>, tensor<1x5xf32>) -> tensor<4x5xf32>
      %84 = "pd.add"(%arg11, %83) : (tensor<4x5xf32>, tensor<4x5xf32>) -> tensor<4x5xf32>
      %85 = "pd.multiply"(%81, %55#5) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %86 = "pd.multiply"(%81, %56) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %87 = "pd.full"() {dtype = f32, shape = array<i64>, value = -1 : i64} : () -> tensor<f32>
      %88 = "pd.multiply"(%85, %87) : (tensor<1x4xf32>, tensor<f32>) -> tensor<1x4xf32>
      %89 = "pd.add"(%81, %88) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %90 = "pd.multiply"(%55#6, %55#6) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %91 = "pd.subtract"(%69, %90) : (tensor<f32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %92 = "pd.multiply"(%89, %91) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %93 = "pd.multiply"(%92, %55#3) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %94 = "pd.multiply"(%92, %55#4) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %95 = "pd.multiply"(%86, %55#5) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %96 = "pd.subtract"(%69, %55#5) : (tensor<f32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %97 = "pd.multiply"(%95, %96) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %98 = "pd.multiply"(%93, %55#4) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %99 = "pd.subtract"(%69, %55#4) : (tensor<f32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %100 = "pd.multiply"(%98, %99) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %101 = "pd_builtin.combine"(%100, %97, %94) : (tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>) -> !pd.vec<tuple<tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>>>
      %102 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
      %103 = "pd.concat"(%101, %102) : (!pd.vec<tuple<tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>>>, tensor<i64>) -> tensor<1x12xf32>
      %104 = "pd_builtin.combine"(%100, %97, %92) : (tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>) -> !pd.vec<tuple<tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>>>
      %105 = "pd.concat"(%104, %102) : (!pd.vec<tuple<tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>>>, tensor<i64>) -> tensor<1x12xf32>
      %106 = "pd_prim.reshape"(%103, %45) : (tensor<1x12xf32>, tensor<1xi64>) -> tensor<12xf32>
      %107 = "pd.add"(%arg10, %106) : (tensor<12xf32>, tensor<12xf32>) -> tensor<12xf32>
      %108 = "pd_prim.dot"(%103, %gru_cell_0.w_1) : (tensor<1x12xf32>, tensor<12x4xf32>) -> tensor<1x4xf32>
      %109 = "pd.add"(%85, %108) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %110 = "pd.transpose"(%55#0) {perm = array<i64: 1, 0>} : (tensor<1x4xf32>) -> tensor<4x1xf32>
      %111 = "pd_prim.dot"(%110, %103) : (tensor<4x1xf32>, tensor<1x12xf32>) -> tensor<4x12xf32>
      %112 = "pd.transpose"(%111) {perm = array<i64: 1, 0>} : (tensor<4x12xf32>) -> tensor<12x4xf32>
      %113 = "pd.add"(%arg9, %112) : (tensor<12x4xf32>, tensor<12x4xf32>) -> tensor<12x4xf32>
      %114 = "pd_prim.reshape"(%105, %45) : (tensor<1x12xf32>, tensor<1xi64>) -> tensor<12xf32>
      %115 = "pd.add"(%arg8, %114) : (tensor<12xf32>, tensor<12xf32>) -> tensor<12xf32>
      %116 = "pd_prim.dot"(%105, %gru_cell_0.w_0) : (tensor<1x12xf32>, tensor<12x3xf32>) -> tensor<1x3xf32>
      %117 = "pd.transpose"(%55#2) {perm = array<i64: 1, 0>} : (tensor<1x3xf32>) -> tensor<3x1xf32>
      %118 = "pd_prim.dot"(%117, %105) : (tensor<3x1xf32>, tensor<1x12xf32>) -> tensor<3x12xf32>
      %119 = "pd.transpose"(%118) {perm = array<i64: 1, 0>} : (tensor<3x12xf32>) -> tensor<12x3xf32>
      %120 = "pd.add"(%arg7, %119) : (tensor<12x3xf32>, tensor<12x3xf32>) -> tensor<12x3xf32>
      %121 = "pd_prim.scatter"(%arg6, %116, %55#1) {accumulate = true} : (tensor<5x3xf32>, tensor<1x3xf32>, tensor<1xi64>) -> tensor<5x3xf32>
      %122 = "pd.greater_than"(%arg3, %102) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %123 = "pd.subtract"(%arg3, %102) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%122, %123, %109, %61, %121, %120, %115, %113, %107, %84, %78) : (tensor<i1>, tensor<i64>, tensor<1x4xf32>, !pd.array<tensor<1xf32>>, tensor<5x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>, tensor<4x5xf32>, tensor<5xf32>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<1x4xf32>, !pd.array<tensor<1xf32>>, tensor<5x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>, tensor<4x5xf32>, tensor<5xf32>) -> (tensor<i64>, tensor<1x4xf32>, !pd.array<tensor<1xf32>>, tensor<5x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>, tensor<4x5xf32>, tensor<5xf32>)
    return %20#2, %30#2, %54#1, %54#3, %54#4, %54#6, %54#5, %54#7, %54#8, %54#9 : tensor<?xi64>, tensor<?xf32>, tensor<1x4xf32>, tensor<5x3xf32>, tensor<12x3xf32>, tensor<12x4xf32>, tensor<12xf32>, tensor<12xf32>, tensor<4x5xf32>, tensor<5xf32>
  }
}
