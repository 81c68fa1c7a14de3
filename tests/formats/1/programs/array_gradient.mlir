module {
  func.func @main(%x0: tensor<3xf32> {pd.name = "x0"}, %x1: tensor<i64> {pd.name = "x1"}, %fetch_name_0_grad: tensor<?x3xf32> {pd.name = "fetch_name_0_grad"}, %fetch_name_1_grad: tensor<?x3xf32> {pd.name = "fetch_name_1_grad"}) -> (tensor<?x3xf32> {pd.name = "fetch_name_0"}, tensor<?x3xf32> {pd.name = "fetch_name_1"}, tensor<3xf32> {pd.name = "x0_grad"}) {
    %0 = "pd_prim.dim"(%fetch_name_1_grad) {axis = 0 : i64} : (tensor<?x3xf32>) -> tensor<i64>
    %1 = "pd_prim.dim"(%fetch_name_0_grad) {axis = 0 : i64} : (tensor<?x3xf32>) -> tensor<i64>
    %2 = "pd.multiply"(%x0, %x0) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %3 = "pd.assign_value"() {dtype = i64, shape = array<i64: 0>, values = array<i64>} : () -> tensor<0xi64>
    %4 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0 : i64} : () -> tensor<i64>
    %5 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
    %6 = "pd.maximum"(%4, %x1) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %7 = "pd_prim.pack"(%6) : (tensor<i64>) -> tensor<1xi64>
    %8 = "pd_prim.reshape"(%7, %3) : (tensor<1xi64>, tensor<0xi64>) -> tensor<i64>
    %9 = "pd.create_array"() : () -> !pd.array<tensor<3xf32>>
    %10 = "pd.array_length"(%9) : (!pd.array<tensor<3xf32>>) -> tensor<1xi64>
    %11 = "pd_prim.element"(%10) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
    %12 = "pd.full"() {dtype = i64, shape = array<i64>, value = -1 : i64} : () -> tensor<i64>
    %13 = "pd.multiply"(%11, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %14 = "pd.add"(%13, %11) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %15 = "pd.greater_equal"(%14, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %16 = "pd.cast"(%15) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%16) {message = "the array index is out of range"} : (tensor<i64>) -> ()
    %17 = "pd_prim.array_set"(%9, %11, %x0) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<3xf32>>, tensor<i64>, tensor<3xf32>) -> !pd.array<tensor<3xf32>>
    %18 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0.000000e+00 : f64} : () -> tensor<i64>
    %19 = "pd.less_than"(%18, %8) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %stack:3 = "pd_cf.stack_create"() {is_balanced = true} : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
    %20:4 = "pd.while"(%19, %18, %x0, %17, %4) ({
    ^bb0(%arg4: tensor<i64>, %arg5: tensor<3xf32>, %arg6: !pd.array<tensor<3xf32>>, %arg7: tensor<i64>):
      %80 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1.000000e+00 : f64} : () -> tensor<i64>
      %81 = "pd.add"(%arg4, %80) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %82 = "pd.multiply"(%arg4, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %83 = "pd.add"(%82, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %84 = "pd.greater_equal"(%83, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %85 = "pd.cast"(%84) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %86 = "pd.multiply"(%6, %85) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %87 = "pd.add"(%86, %arg4) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %88 = "pd.greater_equal"(%87, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %89 = "pd.cast"(%88) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %90 = "pd.multiply"(%86, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %91 = "pd.add"(%6, %90) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %92 = "pd.add"(%91, %82) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %93 = "pd.add"(%92, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %94 = "pd.greater_equal"(%93, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %95 = "pd.cast"(%94) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %96 = "pd.minimum"(%89, %95) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_prim.check"(%96) {message = "an index is out of range"} : (tensor<i64>) -> ()
      %97 = "pd.tanh"(%arg5) : (tensor<3xf32>) -> tensor<3xf32>
      %98 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0.20000000298023224 : f64} : () -> tensor<f32>
      %99 = "pd.add"(%97, %98) : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
      %100 = "pd.array_length"(%arg6) : (!pd.array<tensor<3xf32>>) -> tensor<1xi64>
      %101 = "pd_prim.element"(%100) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
      %102 = "pd.multiply"(%101, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %103 = "pd.add"(%102, %101) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %104 = "pd.greater_equal"(%103, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %105 = "pd.cast"(%104) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      "pd_prim.check"(%105) {message = "the array index is out of range"} : (tensor<i64>) -> ()
      %106 = "pd_prim.array_set"(%arg6, %101, %99) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<3xf32>>, tensor<i64>, tensor<3xf32>) -> !pd.array<tensor<3xf32>>
      %107 = "pd.less_than"(%81, %8) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %108 = "pd.add"(%arg7, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack#1, %97, %101) : (!pd_cf.inlet, tensor<3xf32>, tensor<i64>) -> ()
      "pd_cf.yield"(%107, %81, %99, %106, %108) : (tensor<i1>, tensor<i64>, tensor<3xf32>, !pd.array<tensor<3xf32>>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<3xf32>, !pd.array<tensor<3xf32>>, tensor<i64>) -> (tensor<i64>, tensor<3xf32>, !pd.array<tensor<3xf32>>, tensor<i64>)
    %21 = "pd.create_array"() : () -> !pd.array<tensor<f32>>
    %22 = "pd.array_length"(%21) : (!pd.array<tensor<f32>>) -> tensor<1xi64>
    %23 = "pd_prim.element"(%22) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
    %24 = "pd.multiply"(%23, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %25 = "pd.add"(%24, %23) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %26 = "pd.greater_equal"(%25, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %27 = "pd.cast"(%26) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%27) {message = "the array index is out of range"} : (tensor<i64>) -> ()
    %28 = "pd_prim.array_set"(%21, %23, %2) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<f32>>, tensor<i64>, tensor<3xf32>) -> !pd.array<tensor<3xf32>>
    %stack_0:3 = "pd_cf.stack_create"() {is_balanced = true} : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
    %29:4 = "pd.while"(%19, %18, %20#2, %28, %4) ({
    ^bb0(%arg4: tensor<i64>, %arg5: !pd.array<tensor<3xf32>>, %arg6: !pd.array<tensor<3xf32>>, %arg7: tensor<i64>):
      %80 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1.000000e+00 : f64} : () -> tensor<i64>
      %81 = "pd.add"(%arg4, %80) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %82 = "pd.multiply"(%arg4, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %83 = "pd.add"(%82, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %84 = "pd.greater_equal"(%83, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %85 = "pd.cast"(%84) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %86 = "pd.multiply"(%6, %85) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %87 = "pd.add"(%86, %arg4) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %88 = "pd.greater_equal"(%87, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %89 = "pd.cast"(%88) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %90 = "pd.multiply"(%86, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %91 = "pd.add"(%6, %90) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %92 = "pd.add"(%91, %82) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %93 = "pd.add"(%92, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %94 = "pd.greater_equal"(%93, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %95 = "pd.cast"(%94) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %96 = "pd.minimum"(%89, %95) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_prim.check"(%96) {message = "an index is out of range"} : (tensor<i64>) -> ()
      %97 = "pd.array_length"(%arg5) : (!pd.array<tensor<3xf32>>) -> tensor<1xi64>
      %98 = "pd_prim.element"(%97) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
      %99 = "pd.add"(%98, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %100 = "pd.greater_equal"(%99, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %101 = "pd.cast"(%100) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      "pd_prim.check"(%101) {message = "cannot pop from an empty array"} : (tensor<i64>) -> ()
      %102 = "pd.array_read"(%arg5, %99) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
      %103 = "pd_prim.array_truncate"(%arg5, %99) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> !pd.array<tensor<3xf32>>
      %104 = "pd.sin"(%102) : (tensor<3xf32>) -> tensor<3xf32>
      %105 = "pd.array_length"(%arg6) : (!pd.array<tensor<3xf32>>) -> tensor<1xi64>
      %106 = "pd_prim.element"(%105) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
      %107 = "pd.multiply"(%106, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %108 = "pd.add"(%107, %106) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %109 = "pd.greater_equal"(%108, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %110 = "pd.cast"(%109) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      "pd_prim.check"(%110) {message = "the array index is out of range"} : (tensor<i64>) -> ()
      %111 = "pd_prim.array_set"(%arg6, %106, %104) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<3xf32>>, tensor<i64>, tensor<3xf32>) -> !pd.array<tensor<3xf32>>
      %112 = "pd.less_than"(%81, %8) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %113 = "pd.add"(%arg7, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack_0#1, %98, %102, %106) : (!pd_cf.inlet, tensor<i64>, tensor<3xf32>, tensor<i64>) -> ()
      "pd_cf.yield"(%112, %81, %103, %111, %113) : (tensor<i1>, tensor<i64>, !pd.array<tensor<3xf32>>, !pd.array<tensor<3xf32>>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i64>, !pd.array<tensor<3xf32>>, !pd.array<tensor<3xf32>>, tensor<i64>) -> (tensor<i64>, !pd.array<tensor<3xf32>>, !pd.array<tensor<3xf32>>, tensor<i64>)
    %30 = "pd.array_length"(%29#2) : (!pd.array<tensor<3xf32>>) -> tensor<1xi64>
    %31 = "pd_prim.element"(%30) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
    %32 = "pd.add"(%31, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %33 = "pd.greater_equal"(%32, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %34 = "pd.cast"(%33) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%34) {message = "the array is empty"} : (tensor<i64>) -> ()
    %35 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 3>} : () -> tensor<2xi64>
    %36 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0 : i64} : () -> tensor<f32>
    %37 = "pd.full"() {dtype = i64, shape = array<i64>, value = 3 : i64} : () -> tensor<i64>
    %38 = "pd_prim.pack"(%31, %37) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %39 = "pd_prim.broadcast"(%36, %38) : (tensor<f32>, tensor<2xi64>) -> tensor<?x3xf32>
    %40 = "pd.less_than"(%4, %31) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %stack_1:3 = "pd_cf.stack_create"() {is_balanced = true} : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
    %41:4 = "pd.while"(%40, %4, %4, %39, %4) ({
    ^bb0(%arg4: tensor<i64>, %arg5: tensor<i64>, %arg6: tensor<?x3xf32>, %arg7: tensor<i64>):
      %80 = "pd.add"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %81 = "pd.array_read"(%29#2, %arg4) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
      %82 = "pd_prim.reshape"(%81, %35) : (tensor<3xf32>, tensor<2xi64>) -> tensor<1x3xf32>
      %83 = "pd.add"(%arg5, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %84 = "pd_prim.pack"(%arg5, %4) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
      %85 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 1>} : () -> tensor<2xi64>
      %86 = "pd_prim.update_slice"(%arg6, %82, %84, %85) {accumulate = false} : (tensor<?x3xf32>, tensor<1x3xf32>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x3xf32>
      %87 = "pd.less_than"(%80, %31) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %88 = "pd.add"(%arg7, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack_1#1, %arg4, %arg5) : (!pd_cf.inlet, tensor<i64>, tensor<i64>) -> ()
      "pd_cf.yield"(%87, %80, %83, %86, %88) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x3xf32>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x3xf32>, tensor<i64>) -> (tensor<i64>, tensor<i64>, tensor<?x3xf32>, tensor<i64>)
    %42 = "pd.array_length"(%29#1) : (!pd.array<tensor<3xf32>>) -> tensor<1xi64>
    %43 = "pd_prim.element"(%42) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
    %44 = "pd.add"(%43, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %45 = "pd.greater_equal"(%44, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %46 = "pd.cast"(%45) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%46) {message = "the array is empty"} : (tensor<i64>) -> ()
    %47 = "pd_prim.pack"(%43, %37) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %48 = "pd_prim.broadcast"(%36, %47) : (tensor<f32>, tensor<2xi64>) -> tensor<?x3xf32>
    %49 = "pd.less_than"(%4, %43) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %stack_2:3 = "pd_cf.stack_create"() {is_balanced = true} : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
    %50:4 = "pd.while"(%49, %4, %4, %48, %4) ({
    ^bb0(%arg4: tensor<i64>, %arg5: tensor<i64>, %arg6: tensor<?x3xf32>, %arg7: tensor<i64>):
      %80 = "pd.add"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %81 = "pd.array_read"(%29#1, %arg4) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
      %82 = "pd_prim.reshape"(%81, %35) : (tensor<3xf32>, tensor<2xi64>) -> tensor<1x3xf32>
      %83 = "pd.add"(%arg5, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %84 = "pd_prim.pack"(%arg5, %4) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
      %85 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 1>} : () -> tensor<2xi64>
      %86 = "pd_prim.update_slice"(%arg6, %82, %84, %85) {accumulate = false} : (tensor<?x3xf32>, tensor<1x3xf32>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x3xf32>
      %87 = "pd.less_than"(%80, %43) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %88 = "pd.add"(%arg7, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack_2#1, %arg4, %arg5) : (!pd_cf.inlet, tensor<i64>, tensor<i64>) -> ()
      "pd_cf.yield"(%87, %80, %83, %86, %88) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x3xf32>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x3xf32>, tensor<i64>) -> (tensor<i64>, tensor<i64>, tensor<?x3xf32>, tensor<i64>)
    %51 = "pd.multiply"(%31, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %52 = "pd.add"(%51, %1) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %53 = "pd.equal"(%52, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %54 = "pd.cast"(%53) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%54) {message = "the cotangent fetch_name_0_grad and its output must have the same shape, not [?, 3] and [?, 3]"} : (tensor<i64>) -> ()
    %55 = "pd_prim.reshape"(%fetch_name_0_grad, %38) : (tensor<?x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
    %56 = "pd.multiply"(%43, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %57 = "pd.add"(%56, %0) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %58 = "pd.equal"(%57, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %59 = "pd.cast"(%58) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%59) {message = "the cotangent fetch_name_1_grad and its output must have the same shape, not [?, 3] and [?, 3]"} : (tensor<i64>) -> ()
    %60 = "pd_prim.reshape"(%fetch_name_1_grad, %47) : (tensor<?x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
    %61 = "pd.create_array"() {dtype = f32} : () -> !pd.array<tensor<3xf32>>
    %62 = "pd.greater_than"(%50#3, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %63:3 = "pd.while"(%62, %50#3, %60, %61) ({
    ^bb0(%arg4: tensor<i64>, %arg5: tensor<?x3xf32>, %arg6: !pd.array<tensor<3xf32>>):
      %80:2 = "pd_cf.tuple_pop"(%stack_2#2) : (!pd_cf.outlet) -> (tensor<i64>, tensor<i64>)
      %81 = "pd_prim.pack"(%80#1, %4) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
      %82 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 1>} : () -> tensor<2xi64>
      %83 = "pd_prim.slice"(%arg5, %81, %35, %82) : (tensor<?x3xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x3xf32>
      %84 = "pd_prim.broadcast"(%36, %35) : (tensor<f32>, tensor<2xi64>) -> tensor<1x3xf32>
      %85 = "pd_prim.update_slice"(%arg5, %84, %81, %82) {accumulate = false} : (tensor<?x3xf32>, tensor<1x3xf32>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x3xf32>
      %86 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 3>} : () -> tensor<1xi64>
      %87 = "pd_prim.reshape"(%83, %86) : (tensor<1x3xf32>, tensor<1xi64>) -> tensor<3xf32>
      %88 = "pd_prim.array_has"(%arg6, %80#0) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<i1>
      %89 = "pd.if"(%88) ({
        %93 = "pd.array_read"(%arg6, %80#0) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
        %94 = "pd.add"(%93, %87) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
        "pd_cf.yield"(%94) : (tensor<3xf32>) -> ()
      }, {
        "pd_cf.yield"(%87) : (tensor<3xf32>) -> ()
      }) : (tensor<i1>) -> tensor<3xf32>
      %90 = "pd_prim.array_set"(%arg6, %80#0, %89) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<3xf32>>, tensor<i64>, tensor<3xf32>) -> !pd.array<tensor<3xf32>>
      %91 = "pd.greater_than"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %92 = "pd.subtract"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%91, %92, %85, %90) : (tensor<i1>, tensor<i64>, tensor<?x3xf32>, !pd.array<tensor<3xf32>>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<?x3xf32>, !pd.array<tensor<3xf32>>) -> (tensor<i64>, tensor<?x3xf32>, !pd.array<tensor<3xf32>>)
    %64 = "pd.greater_than"(%41#3, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %65:3 = "pd.while"(%64, %41#3, %55, %61) ({
    ^bb0(%arg4: tensor<i64>, %arg5: tensor<?x3xf32>, %arg6: !pd.array<tensor<3xf32>>):
      %80:2 = "pd_cf.tuple_pop"(%stack_1#2) : (!pd_cf.outlet) -> (tensor<i64>, tensor<i64>)
      %81 = "pd_prim.pack"(%80#1, %4) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
      %82 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 1>} : () -> tensor<2xi64>
      %83 = "pd_prim.slice"(%arg5, %81, %35, %82) : (tensor<?x3xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x3xf32>
      %84 = "pd_prim.broadcast"(%36, %35) : (tensor<f32>, tensor<2xi64>) -> tensor<1x3xf32>
      %85 = "pd_prim.update_slice"(%arg5, %84, %81, %82) {accumulate = false} : (tensor<?x3xf32>, tensor<1x3xf32>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x3xf32>
      %86 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 3>} : () -> tensor<1xi64>
      %87 = "pd_prim.reshape"(%83, %86) : (tensor<1x3xf32>, tensor<1xi64>) -> tensor<3xf32>
      %88 = "pd_prim.array_has"(%arg6, %80#0) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<i1>
      %89 = "pd.if"(%88) ({
        %93 = "pd.array_read"(%arg6, %80#0) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
        %94 = "pd.add"(%93, %87) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
        "pd_cf.yield"(%94) : (tensor<3xf32>) -> ()
      }, {
        "pd_cf.yield"(%87) : (tensor<3xf32>) -> ()
      }) : (tensor<i1>) -> tensor<3xf32>
      %90 = "pd_prim.array_set"(%arg6, %80#0, %89) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<3xf32>>, tensor<i64>, tensor<3xf32>) -> !pd.array<tensor<3xf32>>
      %91 = "pd.greater_than"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %92 = "pd.subtract"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%91, %92, %85, %90) : (tensor<i1>, tensor<i64>, tensor<?x3xf32>, !pd.array<tensor<3xf32>>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<?x3xf32>, !pd.array<tensor<3xf32>>) -> (tensor<i64>, tensor<?x3xf32>, !pd.array<tensor<3xf32>>)
    %66 = "pd.greater_than"(%29#3, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %67:3 = "pd.while"(%66, %29#3, %63#2, %65#2) ({
    ^bb0(%arg4: tensor<i64>, %arg5: !pd.array<tensor<3xf32>>, %arg6: !pd.array<tensor<3xf32>>):
      %80:3 = "pd_cf.tuple_pop"(%stack_0#2) : (!pd_cf.outlet) -> (tensor<i64>, tensor<3xf32>, tensor<i64>)
      %81 = "pd_prim.array_has"(%arg6, %80#2) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<i1>
      %82 = "pd.if"(%81) ({
        %92 = "pd.array_read"(%arg6, %80#2) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
        "pd_cf.yield"(%92) : (tensor<3xf32>) -> ()
      }, {
        %92 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 3>} : () -> tensor<1xi64>
        %93 = "pd_prim.broadcast"(%36, %92) : (tensor<f32>, tensor<1xi64>) -> tensor<3xf32>
        "pd_cf.yield"(%93) : (tensor<3xf32>) -> ()
      }) : (tensor<i1>) -> tensor<3xf32>
      %83 = "pd_prim.array_set"(%arg6, %80#2) {operandSegmentSizes = array<i32: 1, 1, 0>} : (!pd.array<tensor<3xf32>>, tensor<i64>) -> !pd.array<tensor<3xf32>>
      %84 = "pd.cos"(%80#1) : (tensor<3xf32>) -> tensor<3xf32>
      %85 = "pd.multiply"(%82, %84) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      %86 = "pd.add"(%80#0, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %87 = "pd_prim.array_has"(%arg5, %86) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<i1>
      %88 = "pd.if"(%87) ({
        %92 = "pd.array_read"(%arg5, %86) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
        %93 = "pd.add"(%92, %85) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
        "pd_cf.yield"(%93) : (tensor<3xf32>) -> ()
      }, {
        "pd_cf.yield"(%85) : (tensor<3xf32>) -> ()
      }) : (tensor<i1>) -> tensor<3xf32>
      %89 = "pd_prim.array_set"(%arg5, %86, %88) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<3xf32>>, tensor<i64>, tensor<3xf32>) -> !pd.array<tensor<3xf32>>
      %90 = "pd.greater_than"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %91 = "pd.subtract"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%90, %91, %89, %83) : (tensor<i1>, tensor<i64>, !pd.array<tensor<3xf32>>, !pd.array<tensor<3xf32>>) -> ()
    }) : (tensor<i1>, tensor<i64>, !pd.array<tensor<3xf32>>, !pd.array<tensor<3xf32>>) -> (tensor<i64>, !pd.array<tensor<3xf32>>, !pd.array<tensor<3xf32>>)
    %68 = "pd_prim.array_has"(%67#2, %23) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<i1>
    %69 = "pd.if"(%68) ({
      %80 = "pd.array_read"(%67#2, %23) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
      "pd_cf.yield"(%80) : (tensor<3xf32>) -> ()
    }, {
      %80 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 3>} : () -> tensor<1xi64>
      %81 = "pd_prim.broadcast"(%36, %80) : (tensor<f32>, tensor<1xi64>) -> tensor<3xf32>
      "pd_cf.yield"(%81) : (tensor<3xf32>) -> ()
    }) : (tensor<i1>) -> tensor<3xf32>
    %70 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 3>} : () -> tensor<1xi64>
    %71 = "pd_prim.broadcast"(%36, %70) : (tensor<f32>, tensor<1xi64>) -> tensor<3xf32>
    %72 = "pd.greater_than"(%20#3, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %73:3 = "pd.while"(%72, %20#3, %71, %67#1) ({
    ^bb0(%arg4: tensor<i64>, %arg5: tensor<3xf32>, %arg6: !pd.array<tensor<3xf32>>):
      %80:2 = "pd_cf.tuple_pop"(%stack#2) : (!pd_cf.outlet) -> (tensor<3xf32>, tensor<i64>)
      %81 = "pd_prim.array_has"(%arg6, %80#1) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<i1>
      %82 = "pd.if"(%81) ({
        %91 = "pd.array_read"(%arg6, %80#1) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
        "pd_cf.yield"(%91) : (tensor<3xf32>) -> ()
      }, {
        "pd_cf.yield"(%71) : (tensor<3xf32>) -> ()
      }) : (tensor<i1>) -> tensor<3xf32>
      %83 = "pd.add"(%arg5, %82) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      %84 = "pd_prim.array_set"(%arg6, %80#1) {operandSegmentSizes = array<i32: 1, 1, 0>} : (!pd.array<tensor<3xf32>>, tensor<i64>) -> !pd.array<tensor<3xf32>>
      %85 = "pd.multiply"(%80#0, %80#0) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      %86 = "pd.full"() {dtype = f32, shape = array<i64>, value = 1 : i64} : () -> tensor<f32>
      %87 = "pd.subtract"(%86, %85) : (tensor<f32>, tensor<3xf32>) -> tensor<3xf32>
      %88 = "pd.multiply"(%83, %87) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      %89 = "pd.greater_than"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %90 = "pd.subtract"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%89, %90, %88, %84) : (tensor<i1>, tensor<i64>, tensor<3xf32>, !pd.array<tensor<3xf32>>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<3xf32>, !pd.array<tensor<3xf32>>) -> (tensor<i64>, tensor<3xf32>, !pd.array<tensor<3xf32>>)
    %74 = "pd_prim.array_has"(%73#2, %11) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<i1>
    %75 = "pd.if"(%74) ({
      %80 = "pd.array_read"(%73#2, %11) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
      "pd_cf.yield"(%80) : (tensor<3xf32>) -> ()
    }, {
      "pd_cf.yield"(%71) : (tensor<3xf32>) -> ()
    }) : (tensor<i1>) -> tensor<3xf32>
    %76 = "pd.add"(%73#1, %75) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %77 = "pd.multiply"(%69, %x0) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %78 = "pd.add"(%76, %77) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %79 = "pd.add"(%78, %77) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    return %41#2, %50#2, %79 : tensor<?x3xf32>, tensor<?x3xf32>, tensor<3xf32>
  }
}
