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
      %56 = "pd_prim.element"(%arg6) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
      %57 = "pd.assign_value"() {dtype = i64, shape = array<i64: 0>, values = array<i64>} : () -> tensor<0xi64>
      %58 = "pd.greater_equal"(%56, %9) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %59 = "pd.cast"(%58) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %60 = "pd.full"() {dtype = i64, shape = array<i64>, value = -1 : i64} : () -> tensor<i64>
      %61 = "pd.multiply"(%56, %60) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %62 = "pd.full"() {dtype = i64, shape = array<i64>, value = 4 : i64} : () -> tensor<i64>
      %63 = "pd.add"(%61, %62) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %64 = "pd.greater_equal"(%63, %9) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %65 = "pd.cast"(%64) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %66 = "pd.minimum"(%59, %65) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_prim.check"(%66, %56) {blanks = array<i64: 26>, message = "an index is out of range: ? for the extent 5"} : (tensor<i64>, tensor<i64>) -> ()
      %67 = "pd_prim.gather"(%embedding_0.w_0, %arg6) {axis = 0 : i64} : (tensor<5x3xf32>, tensor<1xi64>) -> tensor<1x3xf32>
      %68 = "pd.transpose"(%gru_cell_0.w_0) {perm = array<i64: 1, 0>} : (tensor<12x3xf32>) -> tensor<3x12xf32>
      %69 = "pd_prim.dot"(%67, %68) : (tensor<1x3xf32>, tensor<3x12xf32>) -> tensor<1x12xf32>
      %70 = "pd.add"(%69, %gru_cell_0.b_0) : (tensor<1x12xf32>, tensor<12xf32>) -> tensor<1x12xf32>
      %71 = "pd.transpose"(%gru_cell_0.w_1) {perm = array<i64: 1, 0>} : (tensor<12x4xf32>) -> tensor<4x12xf32>
      %72 = "pd_prim.dot"(%arg5, %71) : (tensor<1x4xf32>, tensor<4x12xf32>) -> tensor<1x12xf32>
      %73 = "pd.add"(%72, %gru_cell_0.b_1) : (tensor<1x12xf32>, tensor<12xf32>) -> tensor<1x12xf32>
      %74 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
      %75 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 0, 0>} : () -> tensor<2xi64>
      %76 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 4>} : () -> tensor<2xi64>
      %77 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 1>} : () -> tensor<2xi64>
      %78 = "pd_prim.slice"(%70, %75, %76, %77) : (tensor<1x12xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x4xf32>
      %79 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 0, 4>} : () -> tensor<2xi64>
      %80 = "pd_prim.slice"(%70, %79, %76, %77) : (tensor<1x12xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x4xf32>
      %81 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 0, 8>} : () -> tensor<2xi64>
      %82 = "pd_prim.slice"(%70, %81, %76, %77) : (tensor<1x12xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x4xf32>
      %83 = "pd_prim.slice"(%73, %75, %76, %77) : (tensor<1x12xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x4xf32>
      %84 = "pd_prim.slice"(%73, %79, %76, %77) : (tensor<1x12xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x4xf32>
      %85 = "pd_prim.slice"(%73, %81, %76, %77) : (tensor<1x12xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x4xf32>
      %86 = "pd.add"(%78, %83) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %87 = "pd.sigmoid"(%86) : (tensor<1x4xf32>) -> tensor<1x4xf32>
      %88 = "pd.add"(%80, %84) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %89 = "pd.sigmoid"(%88) : (tensor<1x4xf32>) -> tensor<1x4xf32>
      %90 = "pd.multiply"(%87, %85) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %91 = "pd.add"(%82, %90) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %92 = "pd.tanh"(%91) : (tensor<1x4xf32>) -> tensor<1x4xf32>
      %93 = "pd.subtract"(%arg5, %92) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %94 = "pd.multiply"(%93, %89) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %95 = "pd.add"(%94, %92) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %96 = "pd_prim.dot"(%95, %linear_0.w_0) : (tensor<1x4xf32>, tensor<4x5xf32>) -> tensor<1x5xf32>
      %97 = "pd.add"(%96, %linear_0.b_0) : (tensor<1x5xf32>, tensor<5xf32>) -> tensor<1x5xf32>
      %98 = "pd_prim.reduce"(%97) {axes = array<i64: 1>, kind = "max"} : (tensor<1x5xf32>) -> tensor<1x1xf32>
      %99 = "pd.subtract"(%97, %98) : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xf32>
      %100 = "pd.exp"(%99) : (tensor<1x5xf32>) -> tensor<1x5xf32>
      %101 = "pd_prim.reduce"(%100) {axes = array<i64: 1>, kind = "sum"} : (tensor<1x5xf32>) -> tensor<1x1xf32>
      %102 = "pd.log"(%101) : (tensor<1x1xf32>) -> tensor<1x1xf32>
      %103 = "pd.subtract"(%99, %102) : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xf32>
      %104 = "pd_prim.reduce"(%103) {axes = array<i64: 1>, kind = "max"} : (tensor<1x5xf32>) -> tensor<1x1xf32>
      %105 = "pd.equal"(%103, %104) : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xi1>
      %106 = "pd.not_equal"(%103, %103) : (tensor<1x5xf32>, tensor<1x5xf32>) -> tensor<1x5xi1>
      %107 = "pd.bitwise_or"(%105, %106) : (tensor<1x5xi1>, tensor<1x5xi1>) -> tensor<1x5xi1>
      %108 = "pd.full"() {dtype = i64, shape = array<i64>, value = 5 : i64} : () -> tensor<i64>
      %109 = "pd_prim.iota"(%9, %74, %108) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<5xi64>
      %110 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 5>} : () -> tensor<2xi64>
      %111 = "pd_prim.reshape"(%109, %110) : (tensor<5xi64>, tensor<2xi64>) -> tensor<1x5xi64>
      %112 = "pd.where"(%107, %111, %108) : (tensor<1x5xi1>, tensor<1x5xi64>, tensor<i64>) -> tensor<1x5xi64>
      %113 = "pd_prim.reduce"(%112) {axes = array<i64: 1>, kind = "min"} : (tensor<1x5xi64>) -> tensor<1x1xi64>
      %114 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 1>} : () -> tensor<1xi64>
      %115 = "pd_prim.reshape"(%113, %114) : (tensor<1x1xi64>, tensor<1xi64>) -> tensor<1xi64>
      %116 = "pd.array_length"(%arg7) : (!pd.array<tensor<1xi64>>) -> tensor<1xi64>
      %117 = "pd_prim.element"(%116) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
      %118 = "pd_prim.array_set"(%arg7, %117, %115) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<1xi64>>, tensor<i64>, tensor<1xi64>) -> !pd.array<tensor<1xi64>>
      %119 = "pd_prim.reshape"(%104, %114) : (tensor<1x1xf32>, tensor<1xi64>) -> tensor<1xf32>
      %120 = "pd.array_length"(%arg8) : (!pd.array<tensor<1xf32>>) -> tensor<1xi64>
      %121 = "pd_prim.element"(%120) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
      %122 = "pd_prim.array_set"(%arg8, %121, %119) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<1xf32>>, tensor<i64>, tensor<1xf32>) -> !pd.array<tensor<1xf32>>
      %123 = "pd_prim.reshape"(%113, %57) : (tensor<1x1xi64>, tensor<0xi64>) -> tensor<i64>
      %124 = "pd.full"() {dtype = i64, shape = array<i64>, value = 2.000000e+00 : f64} : () -> tensor<i64>
      %125 = "pd.equal"(%123, %124) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %126 = "pd.if"(%125) ({
        %133 = "pd.full"() {dtype = i1, shape = array<i64>, value = 1.000000e+00 : f64} : () -> tensor<i1>
        "pd_cf.yield"(%133) : (tensor<i1>) -> ()
      }, {
        "pd_cf.yield"(%arg3) : (tensor<i1>) -> ()
      }) : (tensor<i1>) -> tensor<i1>
      %127 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1.000000e+00 : f64} : () -> tensor<i64>
      %128 = "pd.add"(%arg4, %127) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %129 = "pd.less_than"(%128, %x1) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %130 = "pd.bitwise_not"(%126) : (tensor<i1>) -> tensor<i1>
      %131 = "pd.bitwise_and"(%129, %130) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %132 = "pd.add"(%arg9, %74) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack#1, %arg5, %arg6, %67, %85, %87, %89, %92, %103, %104, %121) : (!pd_cf.inlet, tensor<1x4xf32>, tensor<1xi64>, tensor<1x3xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x5xf32>, tensor<1x1xf32>, tensor<i64>) -> ()
      "pd_cf.yield"(%131, %126, %128, %95, %115, %118, %122, %132) : (tensor<i1>, tensor<i1>, tensor<i64>, tensor<1x4xf32>, tensor<1xi64>, !pd.array<tensor<1xi64>>, !pd.array<tensor<1xf32>>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i1>, tensor<i64>, tensor<1x4xf32>, tensor<1xi64>, !pd.array<tensor<1xi64>>, !pd.array<tensor<1xf32>>, tensor<i64>) -> (tensor<i1>, tensor<i64>, tensor<1x4xf32>, tensor<1xi64>, !pd.array<tensor<1xi64>>, !pd.array<tensor<1xf32>>, tensor<i64>)
    %11 = "pd.array_length"(%10#4) : (!pd.array<tensor<1xi64>>) -> tensor<1xi64>
    %12 = "pd_prim.element"(%11) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
    %13 = "pd.full"() {dtype = i64, shape = array<i64>, value = -1 : i64} : () -> tensor<i64>
    %14 = "pd.add"(%12, %13) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %15 = "pd.greater_equal"(%14, %9) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %16 = "pd.cast"(%15) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%16) {blanks = array<i64>, message = "the array is empty"} : (tensor<i64>) -> ()
    %17 = "pd_prim.pack"(%12) : (tensor<i64>) -> tensor<1xi64>
    %18 = "pd_prim.broadcast"(%9, %17) : (tensor<i64>, tensor<1xi64>) -> tensor<?xi64>
    %19 = "pd.less_than"(%9, %12) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %20:3 = "pd.while"(%19, %9, %9, %18) ({
    ^bb0(%arg3: tensor<i64>, %arg4: tensor<i64>, %arg5: tensor<?xi64>):
      %56 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
      %57 = "pd.add"(%arg3, %56) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %58 = "pd.array_read"(%10#4, %arg3) : (!pd.array<tensor<1xi64>>, tensor<i64>) -> tensor<1xi64>
      %59 = "pd.add"(%arg4, %56) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %60 = "pd_prim.pack"(%arg4) : (tensor<i64>) -> tensor<1xi64>
      %61 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 1>} : () -> tensor<1xi64>
      %62 = "pd_prim.update_slice"(%arg5, %58, %60, %61) {accumulate = false} : (tensor<?xi64>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xi64>
      %63 = "pd.less_than"(%57, %12) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      "pd_cf.yield"(%63, %57, %59, %62) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?xi64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?xi64>) -> (tensor<i64>, tensor<i64>, tensor<?xi64>)
    %21 = "pd.array_length"(%10#5) : (!pd.array<tensor<1xf32>>) -> tensor<1xi64>
    %22 = "pd_prim.element"(%21) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
    %23 = "pd.add"(%22, %13) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %24 = "pd.greater_equal"(%23, %9) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %25 = "pd.cast"(%24) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%25) {blanks = array<i64>, message = "the array is empty"} : (tensor<i64>) -> ()
    %26 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0 : i64} : () -> tensor<f32>
    %27 = "pd_prim.pack"(%22) : (tensor<i64>) -> tensor<1xi64>
    %28 = "pd_prim.broadcast"(%26, %27) : (tensor<f32>, tensor<1xi64>) -> tensor<?xf32>
    %29 = "pd.less_than"(%9, %22) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %stack_0:3 = "pd_cf.stack_create"() {is_balanced = true} : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
    %30:4 = "pd.while"(%29, %9, %9, %28, %9) ({
    ^bb0(%arg3: tensor<i64>, %arg4: tensor<i64>, %arg5: tensor<?xf32>, %arg6: tensor<i64>):
      %56 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
      %57 = "pd.add"(%arg3, %56) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %58 = "pd.array_read"(%10#5, %arg3) : (!pd.array<tensor<1xf32>>, tensor<i64>) -> tensor<1xf32>
      %59 = "pd.add"(%arg4, %56) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %60 = "pd_prim.pack"(%arg4) : (tensor<i64>) -> tensor<1xi64>
      %61 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 1>} : () -> tensor<1xi64>
      %62 = "pd_prim.update_slice"(%arg5, %58, %60, %61) {accumulate = false} : (tensor<?xf32>, tensor<1xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
      %63 = "pd.less_than"(%57, %22) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %64 = "pd.add"(%arg6, %56) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack_0#1, %arg3, %arg4) : (!pd_cf.inlet, tensor<i64>, tensor<i64>) -> ()
      "pd_cf.yield"(%63, %57, %59, %62, %64) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?xf32>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?xf32>, tensor<i64>) -> (tensor<i64>, tensor<i64>, tensor<?xf32>, tensor<i64>)
    %31 = "pd.multiply"(%22, %13) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %32 = "pd.add"(%31, %0) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %33 = "pd.equal"(%32, %9) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %34 = "pd.cast"(%33) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%34, %0, %22) {blanks = array<i64: 78, 86>, message = "the cotangent fetch_name_1_grad and its output must have the same shape, not [?] and [?]"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
    %35 = "pd_prim.reshape"(%fetch_name_1_grad, %27) : (tensor<?xf32>, tensor<1xi64>) -> tensor<?xf32>
    %36 = "pd.create_array"() {dtype = f32} : () -> !pd.array<tensor<1xf32>>
    %37 = "pd.full"() {dtype = i1, shape = array<i64>, value = 0 : i64} : () -> tensor<i1>
    %38 = "pd.greater_than"(%30#3, %9) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %39:3 = "pd.while"(%38, %30#3, %35, %36) ({
    ^bb0(%arg3: tensor<i64>, %arg4: tensor<?xf32>, %arg5: !pd.array<tensor<1xf32>>):
      %56:2 = "pd_cf.tuple_pop"(%stack_0#2) : (!pd_cf.outlet) -> (tensor<i64>, tensor<i64>)
      %57 = "pd_prim.pack"(%56#1) : (tensor<i64>) -> tensor<1xi64>
      %58 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 1>} : () -> tensor<1xi64>
      %59 = "pd_prim.slice"(%arg4, %57, %58, %58) : (tensor<?xf32>, tensor<1xi64>, tensor<1xi64>, tensor<1xi64>) -> tensor<1xf32>
      %60 = "pd_prim.broadcast"(%26, %58) : (tensor<f32>, tensor<1xi64>) -> tensor<1xf32>
      %61 = "pd_prim.update_slice"(%arg4, %60, %57, %58) {accumulate = false} : (tensor<?xf32>, tensor<1xf32>, tensor<1xi64>, tensor<1xi64>) -> tensor<?xf32>
      %62 = "pd_prim.array_has"(%arg5, %56#0) : (!pd.array<tensor<1xf32>>, tensor<i64>) -> tensor<i1>
      %63 = "pd.if"(%62) ({
        %68 = "pd.array_read"(%arg5, %56#0) : (!pd.array<tensor<1xf32>>, tensor<i64>) -> tensor<1xf32>
        %69 = "pd.add"(%68, %59) : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
        "pd_cf.yield"(%69) : (tensor<1xf32>) -> ()
      }, {
        "pd_cf.yield"(%59) : (tensor<1xf32>) -> ()
      }) : (tensor<i1>) -> tensor<1xf32>
      %64 = "pd_prim.array_set"(%arg5, %56#0, %63) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<1xf32>>, tensor<i64>, tensor<1xf32>) -> !pd.array<tensor<1xf32>>
      %65 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
      %66 = "pd.greater_than"(%arg3, %65) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %67 = "pd.subtract"(%arg3, %65) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%66, %67, %61, %64) : (tensor<i1>, tensor<i64>, tensor<?xf32>, !pd.array<tensor<1xf32>>) -> ()
    }) {pyir.backward} : (tensor<i1>, tensor<i64>, tensor<?xf32>, !pd.array<tensor<1xf32>>) -> (tensor<i64>, tensor<?xf32>, !pd.array<tensor<1xf32>>)
    %40 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 4>} : () -> tensor<2xi64>
    %41 = "pd_prim.broadcast"(%26, %40) : (tensor<f32>, tensor<2xi64>) -> tensor<1x4xf32>
    %42 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 5, 3>} : () -> tensor<2xi64>
    %43 = "pd_prim.broadcast"(%26, %42) : (tensor<f32>, tensor<2xi64>) -> tensor<5x3xf32>
    %44 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 12, 3>} : () -> tensor<2xi64>
    %45 = "pd_prim.broadcast"(%26, %44) : (tensor<f32>, tensor<2xi64>) -> tensor<12x3xf32>
    %46 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 12>} : () -> tensor<1xi64>
    %47 = "pd_prim.broadcast"(%26, %46) : (tensor<f32>, tensor<1xi64>) -> tensor<12xf32>
    %48 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 12, 4>} : () -> tensor<2xi64>
    %49 = "pd_prim.broadcast"(%26, %48) : (tensor<f32>, tensor<2xi64>) -> tensor<12x4xf32>
    %50 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 4, 5>} : () -> tensor<2xi64>
    %51 = "pd_prim.broadcast"(%26, %50) : (tensor<f32>, tensor<2xi64>) -> tensor<4x5xf32>
    %52 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 5>} : () -> tensor<1xi64>
    %53 = "pd_prim.broadcast"(%26, %52) : (tensor<f32>, tensor<1xi64>) -> tensor<5xf32>
    %54 = "pd.greater_than"(%10#6, %9) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %55:11 = "pd.while"(%54, %10#6, %41, %39#2, %43, %45, %47, %49, %47, %51, %53, %37) ({
    ^bb0(%arg3: tensor<i64>, %arg4: tensor<1x4xf32>, %arg5: !pd.array<tensor<1xf32>>, %arg6: tensor<5x3xf32>, %arg7: tensor<12x3xf32>, %arg8: tensor<12xf32>, %arg9: tensor<12x4xf32>, %arg10: tensor<12xf32>, %arg11: tensor<4x5xf32>, %arg12: tensor<5xf32>, %arg13: tensor<i1>):
      %56:10 = "pd_cf.tuple_pop"(%stack#2) : (!pd_cf.outlet) -> (tensor<1x4xf32>, tensor<1xi64>, tensor<1x3xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x5xf32>, tensor<1x1xf32>, tensor<i64>)
      %57 = "pd.subtract"(%56#0, %56#6) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %58 = "pd.multiply"(%57, %56#5) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %59 = "pd.add"(%58, %56#6) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
      %60 = "pd_prim.array_has"(%arg5, %56#9) : (!pd.array<tensor<1xf32>>, tensor<i64>) -> tensor<i1>
      %61 = "pd.if"(%60) ({
        %71 = "pd.array_read"(%arg5, %56#9) : (!pd.array<tensor<1xf32>>, tensor<i64>) -> tensor<1xf32>
        "pd_cf.yield"(%71) : (tensor<1xf32>) -> ()
      }, {
        %71 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 1>} : () -> tensor<1xi64>
        %72 = "pd_prim.broadcast"(%26, %71) : (tensor<f32>, tensor<1xi64>) -> tensor<1xf32>
        "pd_cf.yield"(%72) : (tensor<1xf32>) -> ()
      }) : (tensor<i1>) -> tensor<1xf32>
      %62 = "pd_prim.array_set"(%arg5, %56#9) {operandSegmentSizes = array<i32: 1, 1, 0>} : (!pd.array<tensor<1xf32>>, tensor<i64>) -> !pd.array<tensor<1xf32>>
      %63:3 = "pd.if"(%60) ({
        %71 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 1>} : () -> tensor<2xi64>
        %72 = "pd_prim.reshape"(%61, %71) : (tensor<1xf32>, tensor<2xi64>) -> tensor<1x1xf32>
        %73 = "pd.equal"(%56#7, %56#8) : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xi1>
        %74 = "pd.not_equal"(%56#7, %56#7) : (tensor<1x5xf32>, tensor<1x5xf32>) -> tensor<1x5xi1>
        %75 = "pd.bitwise_or"(%73, %74) : (tensor<1x5xi1>, tensor<1x5xi1>) -> tensor<1x5xi1>
        %76 = "pd.cast"(%75) {dtype = f32} : (tensor<1x5xi1>) -> tensor<1x5xf32>
        %77 = "pd_prim.reduce"(%76) {axes = array<i64: 1>, kind = "sum"} : (tensor<1x5xf32>) -> tensor<1x1xf32>
        %78 = "pd.full"() {dtype = f32, shape = array<i64>, value = 1 : i64} : () -> tensor<f32>
        %79 = "pd.maximum"(%77, %78) : (tensor<1x1xf32>, tensor<f32>) -> tensor<1x1xf32>
        %80 = "pd.divide"(%72, %79) : (tensor<1x1xf32>, tensor<1x1xf32>) -> tensor<1x1xf32>
        %81 = "pd.where"(%75, %80, %26) : (tensor<1x5xi1>, tensor<1x1xf32>, tensor<f32>) -> tensor<1x5xf32>
        %82 = "pd.exp"(%56#7) : (tensor<1x5xf32>) -> tensor<1x5xf32>
        %83 = "pd_prim.reduce"(%81) {axes = array<i64: 1>, kind = "sum"} : (tensor<1x5xf32>) -> tensor<1x1xf32>
        %84 = "pd.multiply"(%82, %83) : (tensor<1x5xf32>, tensor<1x1xf32>) -> tensor<1x5xf32>
        %85 = "pd.subtract"(%81, %84) : (tensor<1x5xf32>, tensor<1x5xf32>) -> tensor<1x5xf32>
        %86 = "pd_prim.reshape"(%85, %52) : (tensor<1x5xf32>, tensor<1xi64>) -> tensor<5xf32>
        %87 = "pd.add"(%arg12, %86) : (tensor<5xf32>, tensor<5xf32>) -> tensor<5xf32>
        %88 = "pd.transpose"(%linear_0.w_0) {perm = array<i64: 1, 0>} : (tensor<4x5xf32>) -> tensor<5x4xf32>
        %89 = "pd_prim.dot"(%85, %88) : (tensor<1x5xf32>, tensor<5x4xf32>) -> tensor<1x4xf32>
        %90 = "pd.transpose"(%59) {perm = array<i64: 1, 0>} : (tensor<1x4xf32>) -> tensor<4x1xf32>
        %91 = "pd_prim.dot"(%90, %85) : (tensor<4x1xf32>, tensor<1x5xf32>) -> tensor<4x5xf32>
        %92 = "pd.add"(%arg4, %89) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %93 = "pd.add"(%arg11, %91) : (tensor<4x5xf32>, tensor<4x5xf32>) -> tensor<4x5xf32>
        "pd_cf.yield"(%87, %92, %93) : (tensor<5xf32>, tensor<1x4xf32>, tensor<4x5xf32>) -> ()
      }, {
        "pd_cf.yield"(%arg12, %arg4, %arg11) : (tensor<5xf32>, tensor<1x4xf32>, tensor<4x5xf32>) -> ()
      }) : (tensor<i1>) -> (tensor<5xf32>, tensor<1x4xf32>, tensor<4x5xf32>)
      %64 = "pd.bitwise_or"(%arg13, %60) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %65:7 = "pd.if"(%64) ({
        %71 = "pd.multiply"(%63#1, %56#5) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %72 = "pd.multiply"(%63#1, %57) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %73 = "pd.full"() {dtype = f32, shape = array<i64>, value = -1 : i64} : () -> tensor<f32>
        %74 = "pd.multiply"(%71, %73) : (tensor<1x4xf32>, tensor<f32>) -> tensor<1x4xf32>
        %75 = "pd.add"(%63#1, %74) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %76 = "pd.multiply"(%56#6, %56#6) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %77 = "pd.full"() {dtype = f32, shape = array<i64>, value = 1 : i64} : () -> tensor<f32>
        %78 = "pd.subtract"(%77, %76) : (tensor<f32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %79 = "pd.multiply"(%75, %78) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %80 = "pd.multiply"(%79, %56#3) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %81 = "pd.multiply"(%79, %56#4) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %82 = "pd.multiply"(%72, %56#5) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %83 = "pd.subtract"(%77, %56#5) : (tensor<f32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %84 = "pd.multiply"(%82, %83) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %85 = "pd.multiply"(%80, %56#4) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %86 = "pd.subtract"(%77, %56#4) : (tensor<f32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %87 = "pd.multiply"(%85, %86) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        "pd_cf.yield"(%71, %79, %81, %84, %84, %87, %87) : (tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>) -> ()
      }, {
        "pd_cf.yield"(%41, %41, %41, %41, %41, %41, %41) : (tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>) -> ()
      }) : (tensor<i1>) -> (tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>)
      %66 = "pd.if"(%64) ({
        %71 = "pd_builtin.combine"(%65#6, %65#4, %65#2) : (tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>) -> !pd.vec<tuple<tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>>>
        %72 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
        %73 = "pd.concat"(%71, %72) : (!pd.vec<tuple<tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>>>, tensor<i64>) -> tensor<1x12xf32>
        "pd_cf.yield"(%73) : (tensor<1x12xf32>) -> ()
      }, {
        %71 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 12>} : () -> tensor<2xi64>
        %72 = "pd_prim.broadcast"(%26, %71) : (tensor<f32>, tensor<2xi64>) -> tensor<1x12xf32>
        "pd_cf.yield"(%72) : (tensor<1x12xf32>) -> ()
      }) : (tensor<i1>) -> tensor<1x12xf32>
      %67:6 = "pd.if"(%64) ({
        %71 = "pd_builtin.combine"(%65#5, %65#3, %65#1) : (tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>) -> !pd.vec<tuple<tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>>>
        %72 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
        %73 = "pd.concat"(%71, %72) : (!pd.vec<tuple<tensor<1x4xf32>, tensor<1x4xf32>, tensor<1x4xf32>>>, tensor<i64>) -> tensor<1x12xf32>
        %74 = "pd_prim.reshape"(%66, %46) : (tensor<1x12xf32>, tensor<1xi64>) -> tensor<12xf32>
        %75 = "pd.add"(%arg10, %74) : (tensor<12xf32>, tensor<12xf32>) -> tensor<12xf32>
        %76 = "pd_prim.dot"(%66, %gru_cell_0.w_1) : (tensor<1x12xf32>, tensor<12x4xf32>) -> tensor<1x4xf32>
        %77 = "pd.transpose"(%56#0) {perm = array<i64: 1, 0>} : (tensor<1x4xf32>) -> tensor<4x1xf32>
        %78 = "pd_prim.dot"(%77, %66) : (tensor<4x1xf32>, tensor<1x12xf32>) -> tensor<4x12xf32>
        %79 = "pd.add"(%65#0, %76) : (tensor<1x4xf32>, tensor<1x4xf32>) -> tensor<1x4xf32>
        %80 = "pd.transpose"(%78) {perm = array<i64: 1, 0>} : (tensor<4x12xf32>) -> tensor<12x4xf32>
        %81 = "pd.add"(%arg9, %80) : (tensor<12x4xf32>, tensor<12x4xf32>) -> tensor<12x4xf32>
        %82 = "pd_prim.reshape"(%73, %46) : (tensor<1x12xf32>, tensor<1xi64>) -> tensor<12xf32>
        %83 = "pd.add"(%arg8, %82) : (tensor<12xf32>, tensor<12xf32>) -> tensor<12xf32>
        %84 = "pd_prim.dot"(%73, %gru_cell_0.w_0) : (tensor<1x12xf32>, tensor<12x3xf32>) -> tensor<1x3xf32>
        %85 = "pd.transpose"(%56#2) {perm = array<i64: 1, 0>} : (tensor<1x3xf32>) -> tensor<3x1xf32>
        %86 = "pd_prim.dot"(%85, %73) : (tensor<3x1xf32>, tensor<1x12xf32>) -> tensor<3x12xf32>
        %87 = "pd.transpose"(%86) {perm = array<i64: 1, 0>} : (tensor<3x12xf32>) -> tensor<12x3xf32>
        %88 = "pd.add"(%arg7, %87) : (tensor<12x3xf32>, tensor<12x3xf32>) -> tensor<12x3xf32>
        %89 = "pd_prim.scatter"(%arg6, %84, %56#1) {accumulate = true} : (tensor<5x3xf32>, tensor<1x3xf32>, tensor<1xi64>) -> tensor<5x3xf32>
        "pd_cf.yield"(%75, %79, %81, %83, %88, %89) : (tensor<12xf32>, tensor<1x4xf32>, tensor<12x4xf32>, tensor<12xf32>, tensor<12x3xf32>, tensor<5x3xf32>) -> ()
      }, {
        "pd_cf.yield"(%arg10, %65#0, %arg9, %arg8, %arg7, %arg6) : (tensor<12xf32>, tensor<1x4xf32>, tensor<12x4xf32>, tensor<12xf32>, tensor<12x3xf32>, tensor<5x3xf32>) -> ()
      }) : (tensor<i1>) -> (tensor<12xf32>, tensor<1x4xf32>, tensor<12x4xf32>, tensor<12xf32>, tensor<12x3xf32>, tensor<5x3xf32>)
      %68 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
      %69 = "pd.greater_than"(%arg3, %68) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %70 = "pd.subtract"(%arg3, %68) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%69, %70, %67#1, %62, %67#5, %67#4, %67#3, %67#2, %67#0, %63#2, %63#0, %64) : (tensor<i1>, tensor<i64>, tensor<1x4xf32>, !pd.array<tensor<1xf32>>, tensor<5x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>, tensor<4x5xf32>, tensor<5xf32>, tensor<i1>) -> ()
    }) {pyir.backward} : (tensor<i1>, tensor<i64>, tensor<1x4xf32>, !pd.array<tensor<1xf32>>, tensor<5x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>, tensor<4x5xf32>, tensor<5xf32>, tensor<i1>) -> (tensor<i64>, tensor<1x4xf32>, !pd.array<tensor<1xf32>>, tensor<5x3xf32>, tensor<12x3xf32>, tensor<12xf32>, tensor<12x4xf32>, tensor<12xf32>, tensor<4x5xf32>, tensor<5xf32>, tensor<i1>)
    return %20#2, %30#2, %55#1, %55#3, %55#4, %55#6, %55#5, %55#7, %55#8, %55#9 : tensor<?xi64>, tensor<?xf32>, tensor<1x4xf32>, tensor<5x3xf32>, tensor<12x3xf32>, tensor<12x4xf32>, tensor<12xf32>, tensor<12xf32>, tensor<4x5xf32>, tensor<5xf32>
  }
}
