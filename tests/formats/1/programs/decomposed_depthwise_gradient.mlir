module {
  func.func @main(%x0: tensor<?x4x?x?xf32> {pd.name = "x0"}, %fetch_name_0_grad: tensor<?x4x?x?xf32> {pd.name = "fetch_name_0_grad"}) -> (tensor<?x4x?x?xf32> {pd.name = "fetch_name_0"}, tensor<?x4x?x?xf32> {pd.name = "x0_grad"}, tensor<4x1x3x3xf32> {pd.name = "conv2d_0.w_0_grad"}, tensor<4xf32> {pd.name = "batch_norm2d_0.w_0_grad"}, tensor<4xf32> {pd.name = "batch_norm2d_0.b_0_grad"}, tensor<2x4x1x1xf32> {pd.name = "conv2d_1.w_0_grad"}, tensor<2xf32> {pd.name = "conv2d_1.b_0_grad"}, tensor<4x2x1x1xf32> {pd.name = "conv2d_2.w_0_grad"}, tensor<4xf32> {pd.name = "conv2d_2.b_0_grad"}) {
    %0 = "pd_prim.dim"(%fetch_name_0_grad) {axis = 3 : i64} : (tensor<?x4x?x?xf32>) -> tensor<i64>
    %1 = "pd_prim.dim"(%x0) {axis = 3 : i64} : (tensor<?x4x?x?xf32>) -> tensor<i64>
    %2 = "pd_prim.dim"(%fetch_name_0_grad) {axis = 2 : i64} : (tensor<?x4x?x?xf32>) -> tensor<i64>
    %3 = "pd_prim.dim"(%x0) {axis = 2 : i64} : (tensor<?x4x?x?xf32>) -> tensor<i64>
    %4 = "pd_prim.dim"(%fetch_name_0_grad) {axis = 0 : i64} : (tensor<?x4x?x?xf32>) -> tensor<i64>
    %5 = "pd_prim.dim"(%x0) {axis = 0 : i64} : (tensor<?x4x?x?xf32>) -> tensor<i64>
    %conv2d_2.b_0 = "pd_builtin.parameter"() {parameter_name = "conv2d_2.b_0"} : () -> tensor<4xf32>
    %conv2d_2.w_0 = "pd_builtin.parameter"() {parameter_name = "conv2d_2.w_0"} : () -> tensor<4x2x1x1xf32>
    %conv2d_1.b_0 = "pd_builtin.parameter"() {parameter_name = "conv2d_1.b_0"} : () -> tensor<2xf32>
    %conv2d_1.w_0 = "pd_builtin.parameter"() {parameter_name = "conv2d_1.w_0"} : () -> tensor<2x4x1x1xf32>
    %batch_norm2d_0.b_0 = "pd_builtin.parameter"() {parameter_name = "batch_norm2d_0.b_0"} : () -> tensor<4xf32>
    %batch_norm2d_0.w_0 = "pd_builtin.parameter"() {parameter_name = "batch_norm2d_0.w_0"} : () -> tensor<4xf32>
    %conv2d_0.w_0 = "pd_builtin.parameter"() {parameter_name = "conv2d_0.w_0"} : () -> tensor<4x1x3x3xf32>
    %batch_norm2d_0.w_2 = "pd_builtin.parameter"() {parameter_name = "batch_norm2d_0.w_2", pd.frozen} : () -> tensor<4xf32>
    %batch_norm2d_0.w_1 = "pd_builtin.parameter"() {parameter_name = "batch_norm2d_0.w_1", pd.frozen} : () -> tensor<4xf32>
    %6 = "pd.transpose"(%x0) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x4x?x?xf32>) -> tensor<?x?x?x4xf32>
    %7 = "pd.transpose"(%conv2d_0.w_0) {perm = array<i64: 2, 3, 1, 0>} : (tensor<4x1x3x3xf32>) -> tensor<3x3x1x4xf32>
    %8 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
    %9 = "pd.assign_value"() {dtype = i64, shape = array<i64: 3>, values = array<i64: 3, 3, 4>} : () -> tensor<3xi64>
    %10 = "pd_prim.reshape"(%7, %9) : (tensor<3x3x1x4xf32>, tensor<3xi64>) -> tensor<3x3x4xf32>
    %11 = "pd.assign_value"() {dtype = i64, shape = array<i64: 4>, values = array<i64: 0, 1, 1, 0>} : () -> tensor<4xi64>
    %12 = "pd.full"() {dtype = i64, shape = array<i64: 1>, value = 0 : i64} : () -> tensor<1xi64>
    %13 = "pd_prim.pad"(%6, %11, %11, %12) : (tensor<?x?x?x4xf32>, tensor<4xi64>, tensor<4xi64>, tensor<1xi64>) -> tensor<?x?x?x4xf32>
    %14 = "pd_prim.depthwise_conv"(%13, %10) {dilations = array<i64: 1, 1>, strides = array<i64: 2, 2>} : (tensor<?x?x?x4xf32>, tensor<3x3x4xf32>) -> tensor<?x?x?x4xf32>
    %15 = "pd.transpose"(%14) {perm = array<i64: 0, 3, 1, 2>} : (tensor<?x?x?x4xf32>) -> tensor<?x4x?x?xf32>
    %16 = "pd.assign_value"() {dtype = i64, shape = array<i64: 4>, values = array<i64: 1, 4, 1, 1>} : () -> tensor<4xi64>
    %17 = "pd_prim.reshape"(%batch_norm2d_0.w_1, %16) : (tensor<4xf32>, tensor<4xi64>) -> tensor<1x4x1x1xf32>
    %18 = "pd_prim.reshape"(%batch_norm2d_0.w_2, %16) : (tensor<4xf32>, tensor<4xi64>) -> tensor<1x4x1x1xf32>
    %19 = "pd.subtract"(%15, %17) : (tensor<?x4x?x?xf32>, tensor<1x4x1x1xf32>) -> tensor<?x4x?x?xf32>
    %20 = "pd.full"() {dtype = f32, shape = array<i64>, value = 9.9999997473787516E-6 : f64} : () -> tensor<f32>
    %21 = "pd.add"(%18, %20) : (tensor<1x4x1x1xf32>, tensor<f32>) -> tensor<1x4x1x1xf32>
    %22 = "pd.sqrt"(%21) : (tensor<1x4x1x1xf32>) -> tensor<1x4x1x1xf32>
    %23 = "pd.full"() {dtype = f32, shape = array<i64>, value = 1 : i64} : () -> tensor<f32>
    %24 = "pd.divide"(%23, %22) : (tensor<f32>, tensor<1x4x1x1xf32>) -> tensor<1x4x1x1xf32>
    %25 = "pd_prim.reshape"(%batch_norm2d_0.w_0, %16) : (tensor<4xf32>, tensor<4xi64>) -> tensor<1x4x1x1xf32>
    %26 = "pd.multiply"(%24, %25) : (tensor<1x4x1x1xf32>, tensor<1x4x1x1xf32>) -> tensor<1x4x1x1xf32>
    %27 = "pd.multiply"(%19, %26) : (tensor<?x4x?x?xf32>, tensor<1x4x1x1xf32>) -> tensor<?x4x?x?xf32>
    %28 = "pd_prim.reshape"(%batch_norm2d_0.b_0, %16) : (tensor<4xf32>, tensor<4xi64>) -> tensor<1x4x1x1xf32>
    %29 = "pd.add"(%27, %28) : (tensor<?x4x?x?xf32>, tensor<1x4x1x1xf32>) -> tensor<?x4x?x?xf32>
    %30 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0.16666666666666666 : f64} : () -> tensor<f32>
    %31 = "pd.multiply"(%29, %30) : (tensor<?x4x?x?xf32>, tensor<f32>) -> tensor<?x4x?x?xf32>
    %32 = "pd.full"() {dtype = f32, shape = array<i64>, value = 5.000000e-01 : f64} : () -> tensor<f32>
    %33 = "pd.add"(%31, %32) : (tensor<?x4x?x?xf32>, tensor<f32>) -> tensor<?x4x?x?xf32>
    %34 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0 : i64} : () -> tensor<f32>
    %35 = "pd.less_than"(%33, %34) : (tensor<?x4x?x?xf32>, tensor<f32>) -> tensor<?x4x?x?xi1>
    %36 = "pd.where"(%35, %34, %33) : (tensor<?x4x?x?xi1>, tensor<f32>, tensor<?x4x?x?xf32>) -> tensor<?x4x?x?xf32>
    %37 = "pd.greater_than"(%36, %23) : (tensor<?x4x?x?xf32>, tensor<f32>) -> tensor<?x4x?x?xi1>
    %38 = "pd.where"(%37, %23, %36) : (tensor<?x4x?x?xi1>, tensor<f32>, tensor<?x4x?x?xf32>) -> tensor<?x4x?x?xf32>
    %39 = "pd.multiply"(%29, %38) : (tensor<?x4x?x?xf32>, tensor<?x4x?x?xf32>) -> tensor<?x4x?x?xf32>
    %40 = "pd.transpose"(%39) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x4x?x?xf32>) -> tensor<?x?x?x4xf32>
    %41 = "pd_prim.reduce"(%40) {axes = array<i64: 1, 2>, kind = "sum"} : (tensor<?x?x?x4xf32>) -> tensor<?x1x1x4xf32>
    %42 = "pd.add"(%3, %8) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %43 = "pd.full"() {dtype = i64, shape = array<i64>, value = 2 : i64} : () -> tensor<i64>
    %44 = "pd.floor_divide"(%42, %43) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %45 = "pd.add"(%1, %8) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %46 = "pd.floor_divide"(%45, %43) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %47 = "pd.multiply"(%44, %46) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %48 = "pd.cast"(%47) {dtype = f32} : (tensor<i64>) -> tensor<f32>
    %49 = "pd.divide"(%41, %48) : (tensor<?x1x1x4xf32>, tensor<f32>) -> tensor<?x1x1x4xf32>
    %50 = "pd.transpose"(%conv2d_1.w_0) {perm = array<i64: 2, 3, 1, 0>} : (tensor<2x4x1x1xf32>) -> tensor<1x1x4x2xf32>
    %51 = "pd_prim.conv"(%49, %50) {dilations = array<i64: 1, 1>, strides = array<i64: 1, 1>} : (tensor<?x1x1x4xf32>, tensor<1x1x4x2xf32>) -> tensor<?x1x1x2xf32>
    %52 = "pd.transpose"(%51) {perm = array<i64: 0, 3, 1, 2>} : (tensor<?x1x1x2xf32>) -> tensor<?x2x1x1xf32>
    %53 = "pd.assign_value"() {dtype = i64, shape = array<i64: 4>, values = array<i64: 1, 2, 1, 1>} : () -> tensor<4xi64>
    %54 = "pd_prim.reshape"(%conv2d_1.b_0, %53) : (tensor<2xf32>, tensor<4xi64>) -> tensor<1x2x1x1xf32>
    %55 = "pd.add"(%52, %54) : (tensor<?x2x1x1xf32>, tensor<1x2x1x1xf32>) -> tensor<?x2x1x1xf32>
    %56 = "pd.full"() {dtype = f32, shape = array<i64>, value = -1 : i64} : () -> tensor<f32>
    %57 = "pd.multiply"(%55, %56) : (tensor<?x2x1x1xf32>, tensor<f32>) -> tensor<?x2x1x1xf32>
    %58 = "pd.exp"(%57) : (tensor<?x2x1x1xf32>) -> tensor<?x2x1x1xf32>
    %59 = "pd.add"(%23, %58) : (tensor<f32>, tensor<?x2x1x1xf32>) -> tensor<?x2x1x1xf32>
    %60 = "pd.divide"(%55, %59) : (tensor<?x2x1x1xf32>, tensor<?x2x1x1xf32>) -> tensor<?x2x1x1xf32>
    %61 = "pd.transpose"(%60) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x2x1x1xf32>) -> tensor<?x1x1x2xf32>
    %62 = "pd.transpose"(%conv2d_2.w_0) {perm = array<i64: 2, 3, 1, 0>} : (tensor<4x2x1x1xf32>) -> tensor<1x1x2x4xf32>
    %63 = "pd_prim.conv"(%61, %62) {dilations = array<i64: 1, 1>, strides = array<i64: 1, 1>} : (tensor<?x1x1x2xf32>, tensor<1x1x2x4xf32>) -> tensor<?x1x1x4xf32>
    %64 = "pd.transpose"(%63) {perm = array<i64: 0, 3, 1, 2>} : (tensor<?x1x1x4xf32>) -> tensor<?x4x1x1xf32>
    %65 = "pd_prim.reshape"(%conv2d_2.b_0, %16) : (tensor<4xf32>, tensor<4xi64>) -> tensor<1x4x1x1xf32>
    %66 = "pd.add"(%64, %65) : (tensor<?x4x1x1xf32>, tensor<1x4x1x1xf32>) -> tensor<?x4x1x1xf32>
    %67 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0.20000000298023224 : f64} : () -> tensor<f32>
    %68 = "pd.multiply"(%66, %67) : (tensor<?x4x1x1xf32>, tensor<f32>) -> tensor<?x4x1x1xf32>
    %69 = "pd.add"(%68, %32) : (tensor<?x4x1x1xf32>, tensor<f32>) -> tensor<?x4x1x1xf32>
    %70 = "pd.less_than"(%69, %34) : (tensor<?x4x1x1xf32>, tensor<f32>) -> tensor<?x4x1x1xi1>
    %71 = "pd.where"(%70, %34, %69) : (tensor<?x4x1x1xi1>, tensor<f32>, tensor<?x4x1x1xf32>) -> tensor<?x4x1x1xf32>
    %72 = "pd.greater_than"(%71, %23) : (tensor<?x4x1x1xf32>, tensor<f32>) -> tensor<?x4x1x1xi1>
    %73 = "pd.where"(%72, %23, %71) : (tensor<?x4x1x1xi1>, tensor<f32>, tensor<?x4x1x1xf32>) -> tensor<?x4x1x1xf32>
    %74 = "pd.multiply"(%39, %73) : (tensor<?x4x?x?xf32>, tensor<?x4x1x1xf32>) -> tensor<?x4x?x?xf32>
    %75 = "pd.full"() {dtype = i64, shape = array<i64>, value = -1 : i64} : () -> tensor<i64>
    %76 = "pd.multiply"(%5, %75) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %77 = "pd.add"(%76, %4) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %78 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0 : i64} : () -> tensor<i64>
    %79 = "pd.equal"(%77, %78) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %80 = "pd.cast"(%79) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%80) {message = "the cotangent fetch_name_0_grad and its output must have the same shape, not [?, 4, ?, ?] and [?, 4, ?, ?]"} : (tensor<i64>) -> ()
    %81 = "pd.multiply"(%44, %75) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %82 = "pd.add"(%81, %2) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %83 = "pd.equal"(%82, %78) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %84 = "pd.cast"(%83) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%84) {message = "the cotangent fetch_name_0_grad and its output must have the same shape, not [?, 4, ?, ?] and [?, 4, ?, ?]"} : (tensor<i64>) -> ()
    %85 = "pd.multiply"(%46, %75) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %86 = "pd.add"(%85, %0) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %87 = "pd.equal"(%86, %78) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %88 = "pd.cast"(%87) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%88) {message = "the cotangent fetch_name_0_grad and its output must have the same shape, not [?, 4, ?, ?] and [?, 4, ?, ?]"} : (tensor<i64>) -> ()
    %89 = "pd.full"() {dtype = i64, shape = array<i64>, value = 4 : i64} : () -> tensor<i64>
    %90 = "pd_prim.pack"(%5, %89, %44, %46) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %91 = "pd_prim.reshape"(%fetch_name_0_grad, %90) : (tensor<?x4x?x?xf32>, tensor<4xi64>) -> tensor<?x4x?x?xf32>
    %92 = "pd.multiply"(%91, %73) : (tensor<?x4x?x?xf32>, tensor<?x4x1x1xf32>) -> tensor<?x4x?x?xf32>
    %93 = "pd.multiply"(%91, %39) : (tensor<?x4x?x?xf32>, tensor<?x4x?x?xf32>) -> tensor<?x4x?x?xf32>
    %94 = "pd_prim.reduce"(%93) {axes = array<i64: 2, 3>, kind = "sum"} : (tensor<?x4x?x?xf32>) -> tensor<?x4x1x1xf32>
    %95 = "pd.greater_than"(%73, %34) : (tensor<?x4x1x1xf32>, tensor<f32>) -> tensor<?x4x1x1xi1>
    %96 = "pd.less_than"(%73, %23) : (tensor<?x4x1x1xf32>, tensor<f32>) -> tensor<?x4x1x1xi1>
    %97 = "pd.bitwise_and"(%95, %96) : (tensor<?x4x1x1xi1>, tensor<?x4x1x1xi1>) -> tensor<?x4x1x1xi1>
    %98 = "pd.multiply"(%94, %67) : (tensor<?x4x1x1xf32>, tensor<f32>) -> tensor<?x4x1x1xf32>
    %99 = "pd.where"(%97, %98, %34) : (tensor<?x4x1x1xi1>, tensor<?x4x1x1xf32>, tensor<f32>) -> tensor<?x4x1x1xf32>
    %100 = "pd_prim.reduce"(%99) {axes = array<i64: 0>, kind = "sum"} : (tensor<?x4x1x1xf32>) -> tensor<1x4x1x1xf32>
    %101 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 4>} : () -> tensor<1xi64>
    %102 = "pd_prim.reshape"(%100, %101) : (tensor<1x4x1x1xf32>, tensor<1xi64>) -> tensor<4xf32>
    %103 = "pd.transpose"(%99) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x4x1x1xf32>) -> tensor<?x1x1x4xf32>
    %104 = "pd.transpose"(%conv2d_2.w_0) {perm = array<i64: 2, 3, 0, 1>} : (tensor<4x2x1x1xf32>) -> tensor<1x1x4x2xf32>
    %105 = "pd.flip"(%104) {axis = array<i64: 0, 1>} : (tensor<1x1x4x2xf32>) -> tensor<1x1x4x2xf32>
    %106 = "pd_prim.conv"(%103, %105) {dilations = array<i64: 1, 1>, strides = array<i64: 1, 1>} : (tensor<?x1x1x4xf32>, tensor<1x1x4x2xf32>) -> tensor<?x1x1x2xf32>
    %107 = "pd_prim.unfold"(%61) {dilations = array<i64: 1, 1>, sizes = array<i64: 1, 1>, strides = array<i64: 1, 1>} : (tensor<?x1x1x2xf32>) -> tensor<?x1x1x1x1x2xf32>
    %108 = "pd_prim.pack"(%5, %43) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %109 = "pd_prim.reshape"(%107, %108) : (tensor<?x1x1x1x1x2xf32>, tensor<2xi64>) -> tensor<?x2xf32>
    %110 = "pd.transpose"(%109) {perm = array<i64: 1, 0>} : (tensor<?x2xf32>) -> tensor<2x?xf32>
    %111 = "pd_prim.pack"(%5, %89) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %112 = "pd_prim.reshape"(%103, %111) : (tensor<?x1x1x4xf32>, tensor<2xi64>) -> tensor<?x4xf32>
    %113 = "pd_prim.dot"(%110, %112) : (tensor<2x?xf32>, tensor<?x4xf32>) -> tensor<2x4xf32>
    %114 = "pd.assign_value"() {dtype = i64, shape = array<i64: 4>, values = array<i64: 1, 1, 2, 4>} : () -> tensor<4xi64>
    %115 = "pd_prim.reshape"(%113, %114) : (tensor<2x4xf32>, tensor<4xi64>) -> tensor<1x1x2x4xf32>
    %116 = "pd.transpose"(%115) {perm = array<i64: 3, 2, 0, 1>} : (tensor<1x1x2x4xf32>) -> tensor<4x2x1x1xf32>
    %117 = "pd.transpose"(%106) {perm = array<i64: 0, 3, 1, 2>} : (tensor<?x1x1x2xf32>) -> tensor<?x2x1x1xf32>
    %118 = "pd.divide"(%23, %59) : (tensor<f32>, tensor<?x2x1x1xf32>) -> tensor<?x2x1x1xf32>
    %119 = "pd.subtract"(%23, %118) : (tensor<f32>, tensor<?x2x1x1xf32>) -> tensor<?x2x1x1xf32>
    %120 = "pd.multiply"(%55, %119) : (tensor<?x2x1x1xf32>, tensor<?x2x1x1xf32>) -> tensor<?x2x1x1xf32>
    %121 = "pd.add"(%23, %120) : (tensor<f32>, tensor<?x2x1x1xf32>) -> tensor<?x2x1x1xf32>
    %122 = "pd.multiply"(%118, %121) : (tensor<?x2x1x1xf32>, tensor<?x2x1x1xf32>) -> tensor<?x2x1x1xf32>
    %123 = "pd.multiply"(%117, %122) : (tensor<?x2x1x1xf32>, tensor<?x2x1x1xf32>) -> tensor<?x2x1x1xf32>
    %124 = "pd_prim.reduce"(%123) {axes = array<i64: 0>, kind = "sum"} : (tensor<?x2x1x1xf32>) -> tensor<1x2x1x1xf32>
    %125 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 2>} : () -> tensor<1xi64>
    %126 = "pd_prim.reshape"(%124, %125) : (tensor<1x2x1x1xf32>, tensor<1xi64>) -> tensor<2xf32>
    %127 = "pd.transpose"(%123) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x2x1x1xf32>) -> tensor<?x1x1x2xf32>
    %128 = "pd.transpose"(%conv2d_1.w_0) {perm = array<i64: 2, 3, 0, 1>} : (tensor<2x4x1x1xf32>) -> tensor<1x1x2x4xf32>
    %129 = "pd.flip"(%128) {axis = array<i64: 0, 1>} : (tensor<1x1x2x4xf32>) -> tensor<1x1x2x4xf32>
    %130 = "pd_prim.conv"(%127, %129) {dilations = array<i64: 1, 1>, strides = array<i64: 1, 1>} : (tensor<?x1x1x2xf32>, tensor<1x1x2x4xf32>) -> tensor<?x1x1x4xf32>
    %131 = "pd_prim.unfold"(%49) {dilations = array<i64: 1, 1>, sizes = array<i64: 1, 1>, strides = array<i64: 1, 1>} : (tensor<?x1x1x4xf32>) -> tensor<?x1x1x1x1x4xf32>
    %132 = "pd_prim.reshape"(%131, %111) : (tensor<?x1x1x1x1x4xf32>, tensor<2xi64>) -> tensor<?x4xf32>
    %133 = "pd.transpose"(%132) {perm = array<i64: 1, 0>} : (tensor<?x4xf32>) -> tensor<4x?xf32>
    %134 = "pd_prim.reshape"(%127, %108) : (tensor<?x1x1x2xf32>, tensor<2xi64>) -> tensor<?x2xf32>
    %135 = "pd_prim.dot"(%133, %134) : (tensor<4x?xf32>, tensor<?x2xf32>) -> tensor<4x2xf32>
    %136 = "pd.assign_value"() {dtype = i64, shape = array<i64: 4>, values = array<i64: 1, 1, 4, 2>} : () -> tensor<4xi64>
    %137 = "pd_prim.reshape"(%135, %136) : (tensor<4x2xf32>, tensor<4xi64>) -> tensor<1x1x4x2xf32>
    %138 = "pd.transpose"(%137) {perm = array<i64: 3, 2, 0, 1>} : (tensor<1x1x4x2xf32>) -> tensor<2x4x1x1xf32>
    %139 = "pd.divide"(%130, %48) : (tensor<?x1x1x4xf32>, tensor<f32>) -> tensor<?x1x1x4xf32>
    %140 = "pd_prim.pack"(%5, %44, %46, %89) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %141 = "pd_prim.broadcast"(%139, %140) : (tensor<?x1x1x4xf32>, tensor<4xi64>) -> tensor<?x?x?x4xf32>
    %142 = "pd.transpose"(%141) {perm = array<i64: 0, 3, 1, 2>} : (tensor<?x?x?x4xf32>) -> tensor<?x4x?x?xf32>
    %143 = "pd.add"(%92, %142) : (tensor<?x4x?x?xf32>, tensor<?x4x?x?xf32>) -> tensor<?x4x?x?xf32>
    %144 = "pd.full"() {dtype = f32, shape = array<i64>, value = -3 : i64} : () -> tensor<f32>
    %145 = "pd.less_equal"(%29, %144) : (tensor<?x4x?x?xf32>, tensor<f32>) -> tensor<?x4x?x?xi1>
    %146 = "pd.full"() {dtype = f32, shape = array<i64>, value = 3 : i64} : () -> tensor<f32>
    %147 = "pd.less_than"(%29, %146) : (tensor<?x4x?x?xf32>, tensor<f32>) -> tensor<?x4x?x?xi1>
    %148 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0.33333333333333331 : f64} : () -> tensor<f32>
    %149 = "pd.multiply"(%29, %148) : (tensor<?x4x?x?xf32>, tensor<f32>) -> tensor<?x4x?x?xf32>
    %150 = "pd.add"(%149, %32) : (tensor<?x4x?x?xf32>, tensor<f32>) -> tensor<?x4x?x?xf32>
    %151 = "pd.multiply"(%143, %150) : (tensor<?x4x?x?xf32>, tensor<?x4x?x?xf32>) -> tensor<?x4x?x?xf32>
    %152 = "pd.where"(%147, %151, %143) : (tensor<?x4x?x?xi1>, tensor<?x4x?x?xf32>, tensor<?x4x?x?xf32>) -> tensor<?x4x?x?xf32>
    %153 = "pd.where"(%145, %34, %152) : (tensor<?x4x?x?xi1>, tensor<f32>, tensor<?x4x?x?xf32>) -> tensor<?x4x?x?xf32>
    %154 = "pd_prim.reduce"(%153) {axes = array<i64: 0, 2, 3>, kind = "sum"} : (tensor<?x4x?x?xf32>) -> tensor<1x4x1x1xf32>
    %155 = "pd_prim.reshape"(%154, %101) : (tensor<1x4x1x1xf32>, tensor<1xi64>) -> tensor<4xf32>
    %156 = "pd.multiply"(%153, %26) : (tensor<?x4x?x?xf32>, tensor<1x4x1x1xf32>) -> tensor<?x4x?x?xf32>
    %157 = "pd.multiply"(%153, %19) : (tensor<?x4x?x?xf32>, tensor<?x4x?x?xf32>) -> tensor<?x4x?x?xf32>
    %158 = "pd_prim.reduce"(%157) {axes = array<i64: 0, 2, 3>, kind = "sum"} : (tensor<?x4x?x?xf32>) -> tensor<1x4x1x1xf32>
    %159 = "pd.multiply"(%158, %24) : (tensor<1x4x1x1xf32>, tensor<1x4x1x1xf32>) -> tensor<1x4x1x1xf32>
    %160 = "pd_prim.reshape"(%159, %101) : (tensor<1x4x1x1xf32>, tensor<1xi64>) -> tensor<4xf32>
    %161 = "pd.transpose"(%156) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x4x?x?xf32>) -> tensor<?x?x?x4xf32>
    %162 = "pd_prim.pack"(%5, %44, %46, %8, %8, %89) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<6xi64>
    %163 = "pd_prim.reshape"(%161, %162) : (tensor<?x?x?x4xf32>, tensor<6xi64>) -> tensor<?x?x?x1x1x4xf32>
    %164 = "pd.multiply"(%163, %10) : (tensor<?x?x?x1x1x4xf32>, tensor<3x3x4xf32>) -> tensor<?x?x?x3x3x4xf32>
    %165 = "pd.add"(%3, %43) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %166 = "pd.add"(%1, %43) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %167 = "pd_prim.pack"(%165, %166) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %168 = "pd_prim.fold"(%164, %167) {dilations = array<i64: 1, 1>, strides = array<i64: 2, 2>} : (tensor<?x?x?x3x3x4xf32>, tensor<2xi64>) -> tensor<?x?x?x4xf32>
    %169 = "pd_prim.unfold"(%13) {dilations = array<i64: 1, 1>, sizes = array<i64: 3, 3>, strides = array<i64: 2, 2>} : (tensor<?x?x?x4xf32>) -> tensor<?x?x?x3x3x4xf32>
    %170 = "pd.multiply"(%169, %163) : (tensor<?x?x?x3x3x4xf32>, tensor<?x?x?x1x1x4xf32>) -> tensor<?x?x?x3x3x4xf32>
    %171 = "pd_prim.reduce"(%170) {axes = array<i64: 0, 1, 2>, kind = "sum"} : (tensor<?x?x?x3x3x4xf32>) -> tensor<1x1x1x3x3x4xf32>
    %172 = "pd_prim.pack"(%5, %3, %1, %89) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %173 = "pd.assign_value"() {dtype = i64, shape = array<i64: 4>, values = array<i64: 1, 1, 1, 1>} : () -> tensor<4xi64>
    %174 = "pd_prim.slice"(%168, %11, %172, %173) : (tensor<?x?x?x4xf32>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>) -> tensor<?x?x?x4xf32>
    %175 = "pd.assign_value"() {dtype = i64, shape = array<i64: 4>, values = array<i64: 3, 3, 1, 4>} : () -> tensor<4xi64>
    %176 = "pd_prim.reshape"(%171, %175) : (tensor<1x1x1x3x3x4xf32>, tensor<4xi64>) -> tensor<3x3x1x4xf32>
    %177 = "pd.transpose"(%176) {perm = array<i64: 3, 2, 0, 1>} : (tensor<3x3x1x4xf32>) -> tensor<4x1x3x3xf32>
    %178 = "pd.transpose"(%174) {perm = array<i64: 0, 3, 1, 2>} : (tensor<?x?x?x4xf32>) -> tensor<?x4x?x?xf32>
    return %74, %178, %177, %160, %155, %138, %126, %116, %102 : tensor<?x4x?x?xf32>, tensor<?x4x?x?xf32>, tensor<4x1x3x3xf32>, tensor<4xf32>, tensor<4xf32>, tensor<2x4x1x1xf32>, tensor<2xf32>, tensor<4x2x1x1xf32>, tensor<4xf32>
  }
}
