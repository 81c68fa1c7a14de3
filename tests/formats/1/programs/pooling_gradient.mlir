module {
  func.func @main(%x0: tensor<?x2x8x8xf32> {pd.name = "x0"}, %fetch_name_0_grad: tensor<?x5xf32> {pd.name = "fetch_name_0_grad"}) -> (tensor<?x5xf32> {pd.name = "fetch_name_0"}, tensor<?x2x8x8xf32> {pd.name = "x0_grad"}, tensor<4x2x3x3xf32> {pd.name = "conv2d_0.w_0_grad"}, tensor<4xf32> {pd.name = "conv2d_0.b_0_grad"}, tensor<4xf32> {pd.name = "batch_norm2d_0.w_0_grad"}, tensor<4xf32> {pd.name = "batch_norm2d_0.b_0_grad"}, tensor<3x4x3x3xf32> {pd.name = "conv2d_1.w_0_grad"}, tensor<12x5xf32> {pd.name = "linear_0.w_0_grad"}, tensor<5xf32> {pd.name = "linear_0.b_0_grad"}) {
    %0 = "pd_prim.dim"(%fetch_name_0_grad) {axis = 0 : i64} : (tensor<?x5xf32>) -> tensor<i64>
    %1 = "pd_prim.dim"(%x0) {axis = 0 : i64} : (tensor<?x2x8x8xf32>) -> tensor<i64>
    %linear_0.b_0 = "pd_builtin.parameter"() {parameter_name = "linear_0.b_0"} : () -> tensor<5xf32>
    %linear_0.w_0 = "pd_builtin.parameter"() {parameter_name = "linear_0.w_0"} : () -> tensor<12x5xf32>
    %conv2d_1.w_0 = "pd_builtin.parameter"() {parameter_name = "conv2d_1.w_0"} : () -> tensor<3x4x3x3xf32>
    %batch_norm2d_0.b_0 = "pd_builtin.parameter"() {parameter_name = "batch_norm2d_0.b_0"} : () -> tensor<4xf32>
    %batch_norm2d_0.w_0 = "pd_builtin.parameter"() {parameter_name = "batch_norm2d_0.w_0"} : () -> tensor<4xf32>
    %conv2d_0.b_0 = "pd_builtin.parameter"() {parameter_name = "conv2d_0.b_0"} : () -> tensor<4xf32>
    %conv2d_0.w_0 = "pd_builtin.parameter"() {parameter_name = "conv2d_0.w_0"} : () -> tensor<4x2x3x3xf32>
    %batch_norm2d_0.w_2 = "pd_builtin.parameter"() {parameter_name = "batch_norm2d_0.w_2", pd.frozen} : () -> tensor<4xf32>
    %batch_norm2d_0.w_1 = "pd_builtin.parameter"() {parameter_name = "batch_norm2d_0.w_1", pd.frozen} : () -> tensor<4xf32>
    %2 = "pd.transpose"(%x0) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x2x8x8xf32>) -> tensor<?x8x8x2xf32>
    %3 = "pd.transpose"(%conv2d_0.w_0) {perm = array<i64: 2, 3, 1, 0>} : (tensor<4x2x3x3xf32>) -> tensor<3x3x2x4xf32>
    %4 = "pd.assign_value"() {dtype = i64, shape = array<i64: 4>, values = array<i64: 0, 1, 1, 0>} : () -> tensor<4xi64>
    %5 = "pd.full"() {dtype = i64, shape = array<i64: 1>, value = 0 : i64} : () -> tensor<1xi64>
    %6 = "pd_prim.pad"(%2, %4, %4, %5) : (tensor<?x8x8x2xf32>, tensor<4xi64>, tensor<4xi64>, tensor<1xi64>) -> tensor<?x10x10x2xf32>
    %7 = "pd_prim.conv"(%6, %3) {dilations = array<i64: 1, 1>, strides = array<i64: 1, 1>} : (tensor<?x10x10x2xf32>, tensor<3x3x2x4xf32>) -> tensor<?x8x8x4xf32>
    %8 = "pd.transpose"(%7) {perm = array<i64: 0, 3, 1, 2>} : (tensor<?x8x8x4xf32>) -> tensor<?x4x8x8xf32>
    %9 = "pd.assign_value"() {dtype = i64, shape = array<i64: 4>, values = array<i64: 1, 4, 1, 1>} : () -> tensor<4xi64>
    %10 = "pd_prim.reshape"(%conv2d_0.b_0, %9) : (tensor<4xf32>, tensor<4xi64>) -> tensor<1x4x1x1xf32>
    %11 = "pd.add"(%8, %10) : (tensor<?x4x8x8xf32>, tensor<1x4x1x1xf32>) -> tensor<?x4x8x8xf32>
    %12 = "pd_prim.reshape"(%batch_norm2d_0.w_1, %9) : (tensor<4xf32>, tensor<4xi64>) -> tensor<1x4x1x1xf32>
    %13 = "pd_prim.reshape"(%batch_norm2d_0.w_2, %9) : (tensor<4xf32>, tensor<4xi64>) -> tensor<1x4x1x1xf32>
    %14 = "pd.subtract"(%11, %12) : (tensor<?x4x8x8xf32>, tensor<1x4x1x1xf32>) -> tensor<?x4x8x8xf32>
    %15 = "pd.full"() {dtype = f32, shape = array<i64>, value = 9.9999997473787516E-6 : f64} : () -> tensor<f32>
    %16 = "pd.add"(%13, %15) : (tensor<1x4x1x1xf32>, tensor<f32>) -> tensor<1x4x1x1xf32>
    %17 = "pd.rsqrt"(%16) : (tensor<1x4x1x1xf32>) -> tensor<1x4x1x1xf32>
    %18 = "pd_prim.reshape"(%batch_norm2d_0.w_0, %9) : (tensor<4xf32>, tensor<4xi64>) -> tensor<1x4x1x1xf32>
    %19 = "pd.multiply"(%17, %18) : (tensor<1x4x1x1xf32>, tensor<1x4x1x1xf32>) -> tensor<1x4x1x1xf32>
    %20 = "pd.multiply"(%14, %19) : (tensor<?x4x8x8xf32>, tensor<1x4x1x1xf32>) -> tensor<?x4x8x8xf32>
    %21 = "pd_prim.reshape"(%batch_norm2d_0.b_0, %9) : (tensor<4xf32>, tensor<4xi64>) -> tensor<1x4x1x1xf32>
    %22 = "pd.add"(%20, %21) : (tensor<?x4x8x8xf32>, tensor<1x4x1x1xf32>) -> tensor<?x4x8x8xf32>
    %23 = "pd.relu"(%22) : (tensor<?x4x8x8xf32>) -> tensor<?x4x8x8xf32>
    %24 = "pd.transpose"(%23) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x4x8x8xf32>) -> tensor<?x8x8x4xf32>
    %25 = "pd_prim.unfold"(%24) {dilations = array<i64: 1, 1>, sizes = array<i64: 2, 2>, strides = array<i64: 2, 2>} : (tensor<?x8x8x4xf32>) -> tensor<?x4x4x2x2x4xf32>
    %26 = "pd_prim.first_max"(%25) {axes = array<i64: 3, 4>} : (tensor<?x4x4x2x2x4xf32>) -> tensor<?x4x4x1x1x4xf32>
    %27 = "pd.full"() {dtype = i64, shape = array<i64>, value = 4 : i64} : () -> tensor<i64>
    %28 = "pd_prim.pack"(%1, %27, %27, %27) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %29 = "pd_prim.reshape"(%26, %28) : (tensor<?x4x4x1x1x4xf32>, tensor<4xi64>) -> tensor<?x4x4x4xf32>
    %30 = "pd.transpose"(%conv2d_1.w_0) {perm = array<i64: 2, 3, 1, 0>} : (tensor<3x4x3x3xf32>) -> tensor<3x3x4x3xf32>
    %31 = "pd_prim.pad"(%29, %4, %4, %5) : (tensor<?x4x4x4xf32>, tensor<4xi64>, tensor<4xi64>, tensor<1xi64>) -> tensor<?x6x6x4xf32>
    %32 = "pd_prim.conv"(%31, %30) {dilations = array<i64: 1, 1>, strides = array<i64: 1, 1>} : (tensor<?x6x6x4xf32>, tensor<3x3x4x3xf32>) -> tensor<?x4x4x3xf32>
    %33 = "pd.transpose"(%32) {perm = array<i64: 0, 3, 1, 2>} : (tensor<?x4x4x3xf32>) -> tensor<?x3x4x4xf32>
    %34 = "pd.leaky_relu"(%33) {negative_slope = 1.000000e-01 : f64} : (tensor<?x3x4x4xf32>) -> tensor<?x3x4x4xf32>
    %35 = "pd.transpose"(%34) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x3x4x4xf32>) -> tensor<?x4x4x3xf32>
    %36 = "pd_prim.unfold"(%35) {dilations = array<i64: 1, 1>, sizes = array<i64: 2, 2>, strides = array<i64: 2, 2>} : (tensor<?x4x4x3xf32>) -> tensor<?x2x2x2x2x3xf32>
    %37 = "pd_prim.reduce"(%36) {axes = array<i64: 3, 4>, kind = "sum"} : (tensor<?x2x2x2x2x3xf32>) -> tensor<?x2x2x1x1x3xf32>
    %38 = "pd.full"() {dtype = i64, shape = array<i64>, value = 2 : i64} : () -> tensor<i64>
    %39 = "pd.full"() {dtype = i64, shape = array<i64>, value = 3 : i64} : () -> tensor<i64>
    %40 = "pd_prim.pack"(%1, %38, %38, %39) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %41 = "pd_prim.reshape"(%37, %40) : (tensor<?x2x2x1x1x3xf32>, tensor<4xi64>) -> tensor<?x2x2x3xf32>
    %42 = "pd.full"() {dtype = f32, shape = array<i64>, value = 4 : i64} : () -> tensor<f32>
    %43 = "pd.divide"(%41, %42) : (tensor<?x2x2x3xf32>, tensor<f32>) -> tensor<?x2x2x3xf32>
    %44 = "pd.transpose"(%43) {perm = array<i64: 0, 3, 1, 2>} : (tensor<?x2x2x3xf32>) -> tensor<?x3x2x2xf32>
    %45 = "pd.full"() {dtype = i64, shape = array<i64>, value = 12 : i64} : () -> tensor<i64>
    %46 = "pd_prim.pack"(%1, %45) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %47 = "pd_prim.reshape"(%44, %46) : (tensor<?x3x2x2xf32>, tensor<2xi64>) -> tensor<?x12xf32>
    %48 = "pd_prim.dot"(%47, %linear_0.w_0) : (tensor<?x12xf32>, tensor<12x5xf32>) -> tensor<?x5xf32>
    %49 = "pd.add"(%48, %linear_0.b_0) : (tensor<?x5xf32>, tensor<5xf32>) -> tensor<?x5xf32>
    %50 = "pd.full"() {dtype = i64, shape = array<i64>, value = -1 : i64} : () -> tensor<i64>
    %51 = "pd.multiply"(%1, %50) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %52 = "pd.add"(%51, %0) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %53 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0 : i64} : () -> tensor<i64>
    %54 = "pd.equal"(%52, %53) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %55 = "pd.cast"(%54) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%55) {message = "the cotangent fetch_name_0_grad and its output must have the same shape, not [?, 5] and [?, 5]"} : (tensor<i64>) -> ()
    %56 = "pd.full"() {dtype = i64, shape = array<i64>, value = 5 : i64} : () -> tensor<i64>
    %57 = "pd_prim.pack"(%1, %56) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %58 = "pd_prim.reshape"(%fetch_name_0_grad, %57) : (tensor<?x5xf32>, tensor<2xi64>) -> tensor<?x5xf32>
    %59 = "pd_prim.reduce"(%58) {axes = array<i64: 0>, kind = "sum"} : (tensor<?x5xf32>) -> tensor<1x5xf32>
    %60 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 5>} : () -> tensor<1xi64>
    %61 = "pd_prim.reshape"(%59, %60) : (tensor<1x5xf32>, tensor<1xi64>) -> tensor<5xf32>
    %62 = "pd.transpose"(%linear_0.w_0) {perm = array<i64: 1, 0>} : (tensor<12x5xf32>) -> tensor<5x12xf32>
    %63 = "pd_prim.dot"(%58, %62) : (tensor<?x5xf32>, tensor<5x12xf32>) -> tensor<?x12xf32>
    %64 = "pd.transpose"(%47) {perm = array<i64: 1, 0>} : (tensor<?x12xf32>) -> tensor<12x?xf32>
    %65 = "pd_prim.dot"(%64, %58) : (tensor<12x?xf32>, tensor<?x5xf32>) -> tensor<12x5xf32>
    %66 = "pd_prim.pack"(%1, %39, %38, %38) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %67 = "pd_prim.reshape"(%63, %66) : (tensor<?x12xf32>, tensor<4xi64>) -> tensor<?x3x2x2xf32>
    %68 = "pd.transpose"(%67) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x3x2x2xf32>) -> tensor<?x2x2x3xf32>
    %69 = "pd.divide"(%68, %42) : (tensor<?x2x2x3xf32>, tensor<f32>) -> tensor<?x2x2x3xf32>
    %70 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
    %71 = "pd_prim.pack"(%1, %38, %38, %70, %70, %39) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<6xi64>
    %72 = "pd_prim.reshape"(%69, %71) : (tensor<?x2x2x3xf32>, tensor<6xi64>) -> tensor<?x2x2x1x1x3xf32>
    %73 = "pd_prim.pack"(%1, %38, %38, %38, %38, %39) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<6xi64>
    %74 = "pd_prim.broadcast"(%72, %73) : (tensor<?x2x2x1x1x3xf32>, tensor<6xi64>) -> tensor<?x2x2x2x2x3xf32>
    %75 = "pd.transpose"(%74) {perm = array<i64: 0, 1, 3, 2, 4, 5>} : (tensor<?x2x2x2x2x3xf32>) -> tensor<?x2x2x2x2x3xf32>
    %76 = "pd_prim.pack"(%1, %27, %27, %39) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %77 = "pd_prim.reshape"(%75, %76) : (tensor<?x2x2x2x2x3xf32>, tensor<4xi64>) -> tensor<?x4x4x3xf32>
    %78 = "pd.transpose"(%77) {perm = array<i64: 0, 3, 1, 2>} : (tensor<?x4x4x3xf32>) -> tensor<?x3x4x4xf32>
    %79 = "pd.full"() {dtype = f32, shape = array<i64>, value = 0 : i64} : () -> tensor<f32>
    %80 = "pd.less_than"(%33, %79) : (tensor<?x3x4x4xf32>, tensor<f32>) -> tensor<?x3x4x4xi1>
    %81 = "pd.full"() {dtype = f32, shape = array<i64>, value = 1.000000e-01 : f64} : () -> tensor<f32>
    %82 = "pd.multiply"(%78, %81) : (tensor<?x3x4x4xf32>, tensor<f32>) -> tensor<?x3x4x4xf32>
    %83 = "pd.where"(%80, %82, %78) : (tensor<?x3x4x4xi1>, tensor<?x3x4x4xf32>, tensor<?x3x4x4xf32>) -> tensor<?x3x4x4xf32>
    %84 = "pd.transpose"(%83) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x3x4x4xf32>) -> tensor<?x4x4x3xf32>
    %85 = "pd.transpose"(%conv2d_1.w_0) {perm = array<i64: 2, 3, 0, 1>} : (tensor<3x4x3x3xf32>) -> tensor<3x3x3x4xf32>
    %86 = "pd.assign_value"() {dtype = i64, shape = array<i64: 4>, values = array<i64: 0, 2, 2, 0>} : () -> tensor<4xi64>
    %87 = "pd_prim.pad"(%84, %86, %86, %5) : (tensor<?x4x4x3xf32>, tensor<4xi64>, tensor<4xi64>, tensor<1xi64>) -> tensor<?x8x8x3xf32>
    %88 = "pd.flip"(%85) {axis = array<i64: 0, 1>} : (tensor<3x3x3x4xf32>) -> tensor<3x3x3x4xf32>
    %89 = "pd_prim.conv"(%87, %88) {dilations = array<i64: 1, 1>, strides = array<i64: 1, 1>} : (tensor<?x8x8x3xf32>, tensor<3x3x3x4xf32>) -> tensor<?x6x6x4xf32>
    %90 = "pd_prim.unfold"(%31) {dilations = array<i64: 1, 1>, sizes = array<i64: 3, 3>, strides = array<i64: 1, 1>} : (tensor<?x6x6x4xf32>) -> tensor<?x4x4x3x3x4xf32>
    %91 = "pd.full"() {dtype = i64, shape = array<i64>, value = 16 : i64} : () -> tensor<i64>
    %92 = "pd.multiply"(%1, %91) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %93 = "pd.full"() {dtype = i64, shape = array<i64>, value = 36 : i64} : () -> tensor<i64>
    %94 = "pd_prim.pack"(%92, %93) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %95 = "pd_prim.reshape"(%90, %94) : (tensor<?x4x4x3x3x4xf32>, tensor<2xi64>) -> tensor<?x36xf32>
    %96 = "pd.transpose"(%95) {perm = array<i64: 1, 0>} : (tensor<?x36xf32>) -> tensor<36x?xf32>
    %97 = "pd_prim.pack"(%92, %39) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %98 = "pd_prim.reshape"(%84, %97) : (tensor<?x4x4x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
    %99 = "pd_prim.dot"(%96, %98) : (tensor<36x?xf32>, tensor<?x3xf32>) -> tensor<36x3xf32>
    %100 = "pd.assign_value"() {dtype = i64, shape = array<i64: 4>, values = array<i64: 3, 3, 4, 3>} : () -> tensor<4xi64>
    %101 = "pd_prim.reshape"(%99, %100) : (tensor<36x3xf32>, tensor<4xi64>) -> tensor<3x3x4x3xf32>
    %102 = "pd.assign_value"() {dtype = i64, shape = array<i64: 4>, values = array<i64: 1, 1, 1, 1>} : () -> tensor<4xi64>
    %103 = "pd_prim.slice"(%89, %4, %28, %102) : (tensor<?x6x6x4xf32>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>) -> tensor<?x4x4x4xf32>
    %104 = "pd.transpose"(%101) {perm = array<i64: 3, 2, 0, 1>} : (tensor<3x3x4x3xf32>) -> tensor<3x4x3x3xf32>
    %105 = "pd_prim.pack"(%1, %27, %27, %70, %70, %27) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<6xi64>
    %106 = "pd_prim.reshape"(%103, %105) : (tensor<?x4x4x4xf32>, tensor<6xi64>) -> tensor<?x4x4x1x1x4xf32>
    %107 = "pd_prim.iota"(%53, %70, %27) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %108 = "pd.assign_value"() {dtype = i64, shape = array<i64: 6>, values = array<i64: 1, 1, 1, 2, 2, 1>} : () -> tensor<6xi64>
    %109 = "pd_prim.reshape"(%107, %108) : (tensor<4xi64>, tensor<6xi64>) -> tensor<1x1x1x2x2x1xi64>
    %110 = "pd.equal"(%25, %26) : (tensor<?x4x4x2x2x4xf32>, tensor<?x4x4x1x1x4xf32>) -> tensor<?x4x4x2x2x4xi1>
    %111 = "pd.where"(%110, %109, %27) : (tensor<?x4x4x2x2x4xi1>, tensor<1x1x1x2x2x1xi64>, tensor<i64>) -> tensor<?x4x4x2x2x4xi64>
    %112 = "pd_prim.reduce"(%111) {axes = array<i64: 3, 4>, kind = "min"} : (tensor<?x4x4x2x2x4xi64>) -> tensor<?x4x4x1x1x4xi64>
    %113 = "pd.equal"(%109, %112) : (tensor<1x1x1x2x2x1xi64>, tensor<?x4x4x1x1x4xi64>) -> tensor<?x4x4x2x2x4xi1>
    %114 = "pd.where"(%113, %106, %79) : (tensor<?x4x4x2x2x4xi1>, tensor<?x4x4x1x1x4xf32>, tensor<f32>) -> tensor<?x4x4x2x2x4xf32>
    %115 = "pd.transpose"(%114) {perm = array<i64: 0, 1, 3, 2, 4, 5>} : (tensor<?x4x4x2x2x4xf32>) -> tensor<?x4x2x4x2x4xf32>
    %116 = "pd.full"() {dtype = i64, shape = array<i64>, value = 8 : i64} : () -> tensor<i64>
    %117 = "pd_prim.pack"(%1, %116, %116, %27) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %118 = "pd_prim.reshape"(%115, %117) : (tensor<?x4x2x4x2x4xf32>, tensor<4xi64>) -> tensor<?x8x8x4xf32>
    %119 = "pd.transpose"(%118) {perm = array<i64: 0, 3, 1, 2>} : (tensor<?x8x8x4xf32>) -> tensor<?x4x8x8xf32>
    %120 = "pd.greater_than"(%23, %79) : (tensor<?x4x8x8xf32>, tensor<f32>) -> tensor<?x4x8x8xi1>
    %121 = "pd.where"(%120, %119, %79) : (tensor<?x4x8x8xi1>, tensor<?x4x8x8xf32>, tensor<f32>) -> tensor<?x4x8x8xf32>
    %122 = "pd_prim.reduce"(%121) {axes = array<i64: 0, 2, 3>, kind = "sum"} : (tensor<?x4x8x8xf32>) -> tensor<1x4x1x1xf32>
    %123 = "pd.assign_value"() {dtype = i64, shape = array<i64: 1>, values = array<i64: 4>} : () -> tensor<1xi64>
    %124 = "pd_prim.reshape"(%122, %123) : (tensor<1x4x1x1xf32>, tensor<1xi64>) -> tensor<4xf32>
    %125 = "pd.multiply"(%121, %19) : (tensor<?x4x8x8xf32>, tensor<1x4x1x1xf32>) -> tensor<?x4x8x8xf32>
    %126 = "pd.multiply"(%121, %14) : (tensor<?x4x8x8xf32>, tensor<?x4x8x8xf32>) -> tensor<?x4x8x8xf32>
    %127 = "pd_prim.reduce"(%126) {axes = array<i64: 0, 2, 3>, kind = "sum"} : (tensor<?x4x8x8xf32>) -> tensor<1x4x1x1xf32>
    %128 = "pd.multiply"(%127, %17) : (tensor<1x4x1x1xf32>, tensor<1x4x1x1xf32>) -> tensor<1x4x1x1xf32>
    %129 = "pd_prim.reshape"(%128, %123) : (tensor<1x4x1x1xf32>, tensor<1xi64>) -> tensor<4xf32>
    %130 = "pd_prim.reduce"(%125) {axes = array<i64: 0, 2, 3>, kind = "sum"} : (tensor<?x4x8x8xf32>) -> tensor<1x4x1x1xf32>
    %131 = "pd_prim.reshape"(%130, %123) : (tensor<1x4x1x1xf32>, tensor<1xi64>) -> tensor<4xf32>
    %132 = "pd.transpose"(%125) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x4x8x8xf32>) -> tensor<?x8x8x4xf32>
    %133 = "pd.transpose"(%conv2d_0.w_0) {perm = array<i64: 2, 3, 0, 1>} : (tensor<4x2x3x3xf32>) -> tensor<3x3x4x2xf32>
    %134 = "pd_prim.pad"(%132, %86, %86, %5) : (tensor<?x8x8x4xf32>, tensor<4xi64>, tensor<4xi64>, tensor<1xi64>) -> tensor<?x12x12x4xf32>
    %135 = "pd.flip"(%133) {axis = array<i64: 0, 1>} : (tensor<3x3x4x2xf32>) -> tensor<3x3x4x2xf32>
    %136 = "pd_prim.conv"(%134, %135) {dilations = array<i64: 1, 1>, strides = array<i64: 1, 1>} : (tensor<?x12x12x4xf32>, tensor<3x3x4x2xf32>) -> tensor<?x10x10x2xf32>
    %137 = "pd_prim.unfold"(%6) {dilations = array<i64: 1, 1>, sizes = array<i64: 3, 3>, strides = array<i64: 1, 1>} : (tensor<?x10x10x2xf32>) -> tensor<?x8x8x3x3x2xf32>
    %138 = "pd.full"() {dtype = i64, shape = array<i64>, value = 64 : i64} : () -> tensor<i64>
    %139 = "pd.multiply"(%1, %138) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %140 = "pd.full"() {dtype = i64, shape = array<i64>, value = 18 : i64} : () -> tensor<i64>
    %141 = "pd_prim.pack"(%139, %140) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %142 = "pd_prim.reshape"(%137, %141) : (tensor<?x8x8x3x3x2xf32>, tensor<2xi64>) -> tensor<?x18xf32>
    %143 = "pd.transpose"(%142) {perm = array<i64: 1, 0>} : (tensor<?x18xf32>) -> tensor<18x?xf32>
    %144 = "pd_prim.pack"(%139, %27) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %145 = "pd_prim.reshape"(%132, %144) : (tensor<?x8x8x4xf32>, tensor<2xi64>) -> tensor<?x4xf32>
    %146 = "pd_prim.dot"(%143, %145) : (tensor<18x?xf32>, tensor<?x4xf32>) -> tensor<18x4xf32>
    %147 = "pd.assign_value"() {dtype = i64, shape = array<i64: 4>, values = array<i64: 3, 3, 2, 4>} : () -> tensor<4xi64>
    %148 = "pd_prim.reshape"(%146, %147) : (tensor<18x4xf32>, tensor<4xi64>) -> tensor<3x3x2x4xf32>
    %149 = "pd_prim.pack"(%1, %116, %116, %38) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %150 = "pd_prim.slice"(%136, %4, %149, %102) : (tensor<?x10x10x2xf32>, tensor<4xi64>, tensor<4xi64>, tensor<4xi64>) -> tensor<?x8x8x2xf32>
    %151 = "pd.transpose"(%148) {perm = array<i64: 3, 2, 0, 1>} : (tensor<3x3x2x4xf32>) -> tensor<4x2x3x3xf32>
    %152 = "pd.transpose"(%150) {perm = array<i64: 0, 3, 1, 2>} : (tensor<?x8x8x2xf32>) -> tensor<?x2x8x8xf32>
    return %49, %152, %151, %131, %129, %124, %104, %65, %61 : tensor<?x5xf32>, tensor<?x2x8x8xf32>, tensor<4x2x3x3xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<3x4x3x3xf32>, tensor<12x5xf32>, tensor<5xf32>
  }
}
