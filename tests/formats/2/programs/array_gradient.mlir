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
    "pd_prim.check"(%16, %11, %11) {blanks = array<i64: 33, 55>, message = "the array index is out of range: ? is past the length, ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
    %17 = "pd_prim.array_set"(%9, %11, %x0) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<3xf32>>, tensor<i64>, tensor<3xf32>) -> !pd.array<tensor<3xf32>>
    %18 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0.000000e+00 : f64} : () -> tensor<i64>
    %19 = "pd.less_than"(%18, %8) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %stack:3 = "pd_cf.stack_create"() {is_balanced = true} : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
    %20:4 = "pd.while"(%19, %18, %x0, %17, %4) ({
    ^bb0(%arg4: tensor<i64>, %arg5: tensor<3xf32>, %arg6: !pd.array<tensor<3xf32>>, %arg7: tensor<i64>):
      %79 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1.000000e+00 : f64} : () -> tensor<i64>
      %80 = "pd.add"(%arg4, %79) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %81 = "pd.add"(%6, %arg4) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %82 = "pd.greater_equal"(%81, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %83 = "pd.cast"(%82) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %84 = "pd.multiply"(%arg4, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %85 = "pd.add"(%6, %84) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %86 = "pd.add"(%85, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %87 = "pd.greater_equal"(%86, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %88 = "pd.cast"(%87) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %89 = "pd.minimum"(%83, %88) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_prim.check"(%89, %arg4, %6) {blanks = array<i64: 26, 43>, message = "an index is out of range: ? for the extent ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
      %90 = "pd.add"(%84, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %91 = "pd.greater_equal"(%90, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %92 = "pd.cast"(%91) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %93 = "pd.multiply"(%6, %92) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %94 = "pd.add"(%93, %arg4) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %95 = "pd.greater_equal"(%94, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %96 = "pd.cast"(%95) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %97 = "pd.multiply"(%93, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %98 = "pd.add"(%6, %97) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %99 = "pd.add"(%98, %84) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %100 = "pd.add"(%99, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %101 = "pd.greater_equal"(%100, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %102 = "pd.cast"(%101) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %103 = "pd.minimum"(%96, %102) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_prim.check"(%103, %94, %6) {blanks = array<i64: 26, 43>, message = "an index is out of range: ? for the extent ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
      %104 = "pd.tanh"(%arg5) : (tensor<3xf32>) -> tensor<3xf32>
      %105 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0.20000000298023224 : f64} : () -> tensor<f32>
      %106 = "pd.add"(%104, %105) : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
      %107 = "pd.array_length"(%arg6) : (!pd.array<tensor<3xf32>>) -> tensor<1xi64>
      %108 = "pd_prim.element"(%107) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
      %109 = "pd.multiply"(%108, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %110 = "pd.add"(%109, %108) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %111 = "pd.greater_equal"(%110, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %112 = "pd.cast"(%111) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      "pd_prim.check"(%112, %108, %108) {blanks = array<i64: 33, 55>, message = "the array index is out of range: ? is past the length, ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
      %113 = "pd_prim.array_set"(%arg6, %108, %106) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<3xf32>>, tensor<i64>, tensor<3xf32>) -> !pd.array<tensor<3xf32>>
      %114 = "pd.less_than"(%80, %8) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %115 = "pd.add"(%arg7, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack#1, %104, %108) : (!pd_cf.inlet, tensor<3xf32>, tensor<i64>) -> ()
      "pd_cf.yield"(%114, %80, %106, %113, %115) : (tensor<i1>, tensor<i64>, tensor<3xf32>, !pd.array<tensor<3xf32>>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<3xf32>, !pd.array<tensor<3xf32>>, tensor<i64>) -> (tensor<i64>, tensor<3xf32>, !pd.array<tensor<3xf32>>, tensor<i64>)
    %21 = "pd.create_array"() : () -> !pd.array<tensor<f32>>
    %22 = "pd.array_length"(%21) : (!pd.array<tensor<f32>>) -> tensor<1xi64>
    %23 = "pd_prim.element"(%22) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
    %24 = "pd.multiply"(%23, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %25 = "pd.add"(%24, %23) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %26 = "pd.greater_equal"(%25, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %27 = "pd.cast"(%26) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%27, %23, %23) {blanks = array<i64: 33, 55>, message = "the array index is out of range: ? is past the length, ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
    %28 = "pd_prim.array_set"(%21, %23, %2) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<f32>>, tensor<i64>, tensor<3xf32>) -> !pd.array<tensor<3xf32>>
    %stack_0:3 = "pd_cf.stack_create"() {is_balanced = true} : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
    %29:4 = "pd.while"(%19, %18, %20#2, %28, %4) ({
    ^bb0(%arg4: tensor<i64>, %arg5: !pd.array<tensor<3xf32>>, %arg6: !pd.array<tensor<3xf32>>, %arg7: tensor<i64>):
      %79 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1.000000e+00 : f64} : () -> tensor<i64>
      %80 = "pd.add"(%arg4, %79) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %81 = "pd.add"(%6, %arg4) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %82 = "pd.greater_equal"(%81, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %83 = "pd.cast"(%82) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %84 = "pd.multiply"(%arg4, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %85 = "pd.add"(%6, %84) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %86 = "pd.add"(%85, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %87 = "pd.greater_equal"(%86, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %88 = "pd.cast"(%87) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %89 = "pd.minimum"(%83, %88) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_prim.check"(%89, %arg4, %6) {blanks = array<i64: 26, 43>, message = "an index is out of range: ? for the extent ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
      %90 = "pd.add"(%84, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %91 = "pd.greater_equal"(%90, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %92 = "pd.cast"(%91) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %93 = "pd.multiply"(%6, %92) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %94 = "pd.add"(%93, %arg4) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %95 = "pd.greater_equal"(%94, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %96 = "pd.cast"(%95) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %97 = "pd.multiply"(%93, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %98 = "pd.add"(%6, %97) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %99 = "pd.add"(%98, %84) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %100 = "pd.add"(%99, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %101 = "pd.greater_equal"(%100, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %102 = "pd.cast"(%101) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      %103 = "pd.minimum"(%96, %102) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_prim.check"(%103, %94, %6) {blanks = array<i64: 26, 43>, message = "an index is out of range: ? for the extent ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
      %104 = "pd.array_length"(%arg5) : (!pd.array<tensor<3xf32>>) -> tensor<1xi64>
      %105 = "pd_prim.element"(%104) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
      %106 = "pd.add"(%105, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %107 = "pd.greater_equal"(%106, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %108 = "pd.cast"(%107) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      "pd_prim.check"(%108) {blanks = array<i64>, message = "cannot pop from an empty array"} : (tensor<i64>) -> ()
      %109 = "pd.array_read"(%arg5, %106) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
      %110 = "pd_prim.array_truncate"(%arg5, %106) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> !pd.array<tensor<3xf32>>
      %111 = "pd.sin"(%109) : (tensor<3xf32>) -> tensor<3xf32>
      %112 = "pd.array_length"(%arg6) : (!pd.array<tensor<3xf32>>) -> tensor<1xi64>
      %113 = "pd_prim.element"(%112) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
      %114 = "pd.multiply"(%113, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %115 = "pd.add"(%114, %113) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %116 = "pd.greater_equal"(%115, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %117 = "pd.cast"(%116) {dtype = i64} : (tensor<i1>) -> tensor<i64>
      "pd_prim.check"(%117, %113, %113) {blanks = array<i64: 33, 55>, message = "the array index is out of range: ? is past the length, ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
      %118 = "pd_prim.array_set"(%arg6, %113, %111) {operandSegmentSizes = array<i32: 1, 1, 1>} : (!pd.array<tensor<3xf32>>, tensor<i64>, tensor<3xf32>) -> !pd.array<tensor<3xf32>>
      %119 = "pd.less_than"(%80, %8) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %120 = "pd.add"(%arg7, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack_0#1, %105, %109, %113) : (!pd_cf.inlet, tensor<i64>, tensor<3xf32>, tensor<i64>) -> ()
      "pd_cf.yield"(%119, %80, %110, %118, %120) : (tensor<i1>, tensor<i64>, !pd.array<tensor<3xf32>>, !pd.array<tensor<3xf32>>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i64>, !pd.array<tensor<3xf32>>, !pd.array<tensor<3xf32>>, tensor<i64>) -> (tensor<i64>, !pd.array<tensor<3xf32>>, !pd.array<tensor<3xf32>>, tensor<i64>)
    %30 = "pd.array_length"(%29#2) : (!pd.array<tensor<3xf32>>) -> tensor<1xi64>
    %31 = "pd_prim.element"(%30) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
    %32 = "pd.add"(%31, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %33 = "pd.greater_equal"(%32, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %34 = "pd.cast"(%33) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%34) {blanks = array<i64>, message = "the array is empty"} : (tensor<i64>) -> ()
    %35 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 3>} : () -> tensor<2xi64>
    %36 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0 : i64} : () -> tensor<f32>
    %37 = "pd.full"() {dtype = i64, shape = array<i64>, value = 3 : i64} : () -> tensor<i64>
    %38 = "pd_prim.pack"(%31, %37) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %39 = "pd_prim.broadcast"(%36, %38) : (tensor<f32>, tensor<2xi64>) -> tensor<?x3xf32>
    %40 = "pd.less_than"(%4, %31) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %stack_1:3 = "pd_cf.stack_create"() {is_balanced = true} : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
    %41:4 = "pd.while"(%40, %4, %4, %39, %4) ({
    ^bb0(%arg4: tensor<i64>, %arg5: tensor<i64>, %arg6: tensor<?x3xf32>, %arg7: tensor<i64>):
      %79 = "pd.add"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %80 = "pd.array_read"(%29#2, %arg4) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
      %81 = "pd_prim.reshape"(%80, %35) : (tensor<3xf32>, tensor<2xi64>) -> tensor<1x3xf32>
      %82 = "pd.add"(%arg5, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %83 = "pd_prim.pack"(%arg5, %4) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
      %84 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 1>} : () -> tensor<2xi64>
      %85 = "pd_prim.update_slice"(%arg6, %81, %83, %84) {accumulate = false} : (tensor<?x3xf32>, tensor<1x3xf32>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x3xf32>
      %86 = "pd.less_than"(%79, %31) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %87 = "pd.add"(%arg7, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack_1#1, %arg4, %arg5) : (!pd_cf.inlet, tensor<i64>, tensor<i64>) -> ()
      "pd_cf.yield"(%86, %79, %82, %85, %87) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x3xf32>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x3xf32>, tensor<i64>) -> (tensor<i64>, tensor<i64>, tensor<?x3xf32>, tensor<i64>)
    %42 = "pd.array_length"(%29#1) : (!pd.array<tensor<3xf32>>) -> tensor<1xi64>
    %43 = "pd_prim.element"(%42) {position = array<i64: 0>} : (tensor<1xi64>) -> tensor<i64>
    %44 = "pd.add"(%43, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %45 = "pd.greater_equal"(%44, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %46 = "pd.cast"(%45) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%46) {blanks = array<i64>, message = "the array is empty"} : (tensor<i64>) -> ()
    %47 = "pd_prim.pack"(%43, %37) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %48 = "pd_prim.broadcast"(%36, %47) : (tensor<f32>, tensor<2xi64>) -> tensor<?x3xf32>
    %49 = "pd.less_than"(%4, %43) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %stack_2:3 = "pd_cf.stack_create"() {is_balanced = true} : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
    %50:4 = "pd.while"(%49, %4, %4, %48, %4) ({
    ^bb0(%arg4: tensor<i64>, %arg5: tensor<i64>, %arg6: tensor<?x3xf32>, %arg7: tensor<i64>):
      %79 = "pd.add"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %80 = "pd.array_read"(%29#1, %arg4) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
      %81 = "pd_prim.reshape"(%80, %35) : (tensor<3xf32>, tensor<2xi64>) -> tensor<1x3xf32>
      %82 = "pd.add"(%arg5, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %83 = "pd_prim.pack"(%arg5, %4) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
      %84 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 1>} : () -> tensor<2xi64>
      %85 = "pd_prim.update_slice"(%arg6, %81, %83, %84) {accumulate = false} : (tensor<?x3xf32>, tensor<1x3xf32>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x3xf32>
      %86 = "pd.less_than"(%79, %43) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %87 = "pd.add"(%arg7, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack_2#1, %arg4, %arg5) : (!pd_cf.inlet, tensor<i64>, tensor<i64>) -> ()
      "pd_cf.yield"(%86, %79, %82, %85, %87) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x3xf32>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x3xf32>, tensor<i64>) -> (tensor<i64>, tensor<i64>, tensor<?x3xf32>, tensor<i64>)
    %51 = "pd.multiply"(%31, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %52 = "pd.add"(%51, %1) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %53 = "pd.equal"(%52, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %54 = "pd.cast"(%53) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%54, %1, %31) {blanks = array<i64: 78, 89>, message = "the cotangent fetch_name_0_grad and its output must have the same shape, not [?, 3] and [?, 3]"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
    %55 = "pd_prim.reshape"(%fetch_name_0_grad, %38) : (tensor<?x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
    %56 = "pd.multiply"(%43, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %57 = "pd.add"(%56, %0) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %58 = "pd.equal"(%57, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %59 = "pd.cast"(%58) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%59, %0, %43) {blanks = array<i64: 78, 89>, message = "the cotangent fetch_name_1_grad and its output must have the same shape, not [?, 3] and [?, 3]"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
    %60 = "pd_prim.reshape"(%fetch_name_1_grad, %47) : (tensor<?x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
    %61 = "pd.create_array"() {dtype = f32} : () -> !pd.array<tensor<3xf32>>
    %62 = "pd.full"() {dtype = i1, shape = array<i64>, value = 0 : i64} : () -> tensor<i1>
    %63 = "pd.greater_than"(%50#3, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %64:3 = "pd.while"(%63, %50#3, %60, %61) ({
    ^bb0(%arg4: tensor<i64>, %arg5: tensor<?x3xf32>, %arg6: !pd.array<tensor<3xf32>>):
      %79:2 = "pd_cf.tuple_pop"(%stack_2#2) : (!pd_cf.outlet) -> (tensor<i64>, tensor<i64>)
      %80 = "pd_prim.pack"(%79#1, %4) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
      %81 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 1>} : () -> tensor<2xi64>
      %82 = "pd_prim.slice"(%arg5, %80, %35, %81) : (tensor<?x3xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x3xf32>
      %83 = "pd_prim.broadcast"(%36, %35) : (tensor<f32>, tensor<2xi64>) -> tensor<1x3xf32>
      %84 = "pd_prim.update_slice"(%arg5, %83, %80, %81) {accumulate = false} : (tensor<?x3xf32>, tensor<1x3xf32>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x3xf32>
      %85 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 3>} : () -> tensor<1xi64>
      %86 = "pd_prim.reshape"(%82, %85) : (tensor<1x3xf32>, tensor<1xi64>) -> tensor<3xf32>
      %87 = "pd_prim.array_add"(%arg6, %79#0, %86) : (!pd.array<tensor<3xf32>>, tensor<i64>, tensor<3xf32>) -> !pd.array<tensor<3xf32>>
      %88 = "pd.greater_than"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %89 = "pd.subtract"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%88, %89, %84, %87) : (tensor<i1>, tensor<i64>, tensor<?x3xf32>, !pd.array<tensor<3xf32>>) -> ()
    }) {pyir.backward} : (tensor<i1>, tensor<i64>, tensor<?x3xf32>, !pd.array<tensor<3xf32>>) -> (tensor<i64>, tensor<?x3xf32>, !pd.array<tensor<3xf32>>)
    %65 = "pd.greater_than"(%41#3, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %66:3 = "pd.while"(%65, %41#3, %55, %61) ({
    ^bb0(%arg4: tensor<i64>, %arg5: tensor<?x3xf32>, %arg6: !pd.array<tensor<3xf32>>):
      %79:2 = "pd_cf.tuple_pop"(%stack_1#2) : (!pd_cf.outlet) -> (tensor<i64>, tensor<i64>)
      %80 = "pd_prim.pack"(%79#1, %4) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
      %81 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 1>} : () -> tensor<2xi64>
      %82 = "pd_prim.slice"(%arg5, %80, %35, %81) : (tensor<?x3xf32>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<1x3xf32>
      %83 = "pd_prim.broadcast"(%36, %35) : (tensor<f32>, tensor<2xi64>) -> tensor<1x3xf32>
      %84 = "pd_prim.update_slice"(%arg5, %83, %80, %81) {accumulate = false} : (tensor<?x3xf32>, tensor<1x3xf32>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x3xf32>
      %85 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 3>} : () -> tensor<1xi64>
      %86 = "pd_prim.reshape"(%82, %85) : (tensor<1x3xf32>, tensor<1xi64>) -> tensor<3xf32>
      %87 = "pd_prim.array_add"(%arg6, %79#0, %86) : (!pd.array<tensor<3xf32>>, tensor<i64>, tensor<3xf32>) -> !pd.array<tensor<3xf32>>
      %88 = "pd.greater_than"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %89 = "pd.subtract"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%88, %89, %84, %87) : (tensor<i1>, tensor<i64>, tensor<?x3xf32>, !pd.array<tensor<3xf32>>) -> ()
    }) {pyir.backward} : (tensor<i1>, tensor<i64>, tensor<?x3xf32>, !pd.array<tensor<3xf32>>) -> (tensor<i64>, tensor<?x3xf32>, !pd.array<tensor<3xf32>>)
    %67 = "pd.greater_than"(%29#3, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %68:3 = "pd.while"(%67, %29#3, %64#2, %66#2) ({
    ^bb0(%arg4: tensor<i64>, %arg5: !pd.array<tensor<3xf32>>, %arg6: !pd.array<tensor<3xf32>>):
      %79:3 = "pd_cf.tuple_pop"(%stack_0#2) : (!pd_cf.outlet) -> (tensor<i64>, tensor<3xf32>, tensor<i64>)
      %80 = "pd_prim.array_has"(%arg6, %79#2) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<i1>
      %81 = "pd.if"(%80) ({
        %87 = "pd.array_read"(%arg6, %79#2) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
        "pd_cf.yield"(%87) : (tensor<3xf32>) -> ()
      }, {
        %87 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 3>} : () -> tensor<1xi64>
        %88 = "pd_prim.broadcast"(%36, %87) : (tensor<f32>, tensor<1xi64>) -> tensor<3xf32>
        "pd_cf.yield"(%88) : (tensor<3xf32>) -> ()
      }) : (tensor<i1>) -> tensor<3xf32>
      %82 = "pd_prim.array_set"(%arg6, %79#2) {operandSegmentSizes = array<i32: 1, 1, 0>} : (!pd.array<tensor<3xf32>>, tensor<i64>) -> !pd.array<tensor<3xf32>>
      %83 = "pd.if"(%80) ({
        %87 = "pd.cos"(%79#1) : (tensor<3xf32>) -> tensor<3xf32>
        %88 = "pd.multiply"(%81, %87) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
        "pd_cf.yield"(%88) : (tensor<3xf32>) -> ()
      }, {
        %87 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 3>} : () -> tensor<1xi64>
        %88 = "pd_prim.broadcast"(%36, %87) : (tensor<f32>, tensor<1xi64>) -> tensor<3xf32>
        "pd_cf.yield"(%88) : (tensor<3xf32>) -> ()
      }) : (tensor<i1>) -> tensor<3xf32>
      %84 = "pd.if"(%80) ({
        %87 = "pd.add"(%79#0, %12) : (tensor<i64>, tensor<i64>) -> tensor<i64>
        %88 = "pd_prim.array_add"(%arg5, %87, %83) : (!pd.array<tensor<3xf32>>, tensor<i64>, tensor<3xf32>) -> !pd.array<tensor<3xf32>>
        "pd_cf.yield"(%88) : (!pd.array<tensor<3xf32>>) -> ()
      }, {
        "pd_cf.yield"(%arg5) : (!pd.array<tensor<3xf32>>) -> ()
      }) : (tensor<i1>) -> !pd.array<tensor<3xf32>>
      %85 = "pd.greater_than"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %86 = "pd.subtract"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%85, %86, %84, %82) : (tensor<i1>, tensor<i64>, !pd.array<tensor<3xf32>>, !pd.array<tensor<3xf32>>) -> ()
    }) {pyir.backward} : (tensor<i1>, tensor<i64>, !pd.array<tensor<3xf32>>, !pd.array<tensor<3xf32>>) -> (tensor<i64>, !pd.array<tensor<3xf32>>, !pd.array<tensor<3xf32>>)
    %69 = "pd_prim.array_has"(%68#2, %23) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<i1>
    %70 = "pd.if"(%69) ({
      %79 = "pd.array_read"(%68#2, %23) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
      "pd_cf.yield"(%79) : (tensor<3xf32>) -> ()
    }, {
      %79 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 3>} : () -> tensor<1xi64>
      %80 = "pd_prim.broadcast"(%36, %79) : (tensor<f32>, tensor<1xi64>) -> tensor<3xf32>
      "pd_cf.yield"(%80) : (tensor<3xf32>) -> ()
    }) : (tensor<i1>) -> tensor<3xf32>
    %71 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 3>} : () -> tensor<1xi64>
    %72 = "pd_prim.broadcast"(%36, %71) : (tensor<f32>, tensor<1xi64>) -> tensor<3xf32>
    %73 = "pd.greater_than"(%20#3, %4) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %74:4 = "pd.while"(%73, %20#3, %72, %68#1, %62) ({
    ^bb0(%arg4: tensor<i64>, %arg5: tensor<3xf32>, %arg6: !pd.array<tensor<3xf32>>, %arg7: tensor<i1>):
      %79:2 = "pd_cf.tuple_pop"(%stack#2) : (!pd_cf.outlet) -> (tensor<3xf32>, tensor<i64>)
      %80 = "pd_prim.array_has"(%arg6, %79#1) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<i1>
      %81 = "pd.if"(%80) ({
        %88 = "pd.array_read"(%arg6, %79#1) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
        "pd_cf.yield"(%88) : (tensor<3xf32>) -> ()
      }, {
        "pd_cf.yield"(%72) : (tensor<3xf32>) -> ()
      }) : (tensor<i1>) -> tensor<3xf32>
      %82 = "pd_prim.array_set"(%arg6, %79#1) {operandSegmentSizes = array<i32: 1, 1, 0>} : (!pd.array<tensor<3xf32>>, tensor<i64>) -> !pd.array<tensor<3xf32>>
      %83 = "pd.add"(%arg5, %81) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      %84 = "pd.bitwise_or"(%arg7, %80) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %85 = "pd.if"(%84) ({
        %88 = "pd.multiply"(%79#0, %79#0) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
        %89 = "pd.full"() {dtype = f32, shape = array<i64>, value = 1 : i64} : () -> tensor<f32>
        %90 = "pd.subtract"(%89, %88) : (tensor<f32>, tensor<3xf32>) -> tensor<3xf32>
        %91 = "pd.multiply"(%83, %90) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
        "pd_cf.yield"(%91) : (tensor<3xf32>) -> ()
      }, {
        "pd_cf.yield"(%72) : (tensor<3xf32>) -> ()
      }) : (tensor<i1>) -> tensor<3xf32>
      %86 = "pd.greater_than"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %87 = "pd.subtract"(%arg4, %5) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%86, %87, %85, %82, %84) : (tensor<i1>, tensor<i64>, tensor<3xf32>, !pd.array<tensor<3xf32>>, tensor<i1>) -> ()
    }) {pyir.backward} : (tensor<i1>, tensor<i64>, tensor<3xf32>, !pd.array<tensor<3xf32>>, tensor<i1>) -> (tensor<i64>, tensor<3xf32>, !pd.array<tensor<3xf32>>, tensor<i1>)
    %75 = "pd_prim.array_has"(%74#2, %11) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<i1>
    %76 = "pd.if"(%75) ({
      %79 = "pd.array_read"(%74#2, %11) : (!pd.array<tensor<3xf32>>, tensor<i64>) -> tensor<3xf32>
      "pd_cf.yield"(%79) : (tensor<3xf32>) -> ()
    }, {
      "pd_cf.yield"(%72) : (tensor<3xf32>) -> ()
    }) : (tensor<i1>) -> tensor<3xf32>
    %77 = "pd.add"(%74#1, %76) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    %78 = "pd.if"(%69) ({
      %79 = "pd.multiply"(%70, %x0) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      %80 = "pd.add"(%77, %79) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      %81 = "pd.add"(%80, %79) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
      "pd_cf.yield"(%81) : (tensor<3xf32>) -> ()
    }, {
      "pd_cf.yield"(%77) : (tensor<3xf32>) -> ()
    }) : (tensor<i1>) -> tensor<3xf32>
    return %41#2, %50#2, %78 : tensor<?x3xf32>, tensor<?x3xf32>, tensor<3xf32>
  }
}
