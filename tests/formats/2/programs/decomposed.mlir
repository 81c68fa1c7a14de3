module {
  func.func @main(%x: tensor<?x12xf64> {pd.name = "x"}, %index: tensor<?xi64> {pd.name = "index"}) -> (tensor<?x7xf64> {pd.name = "out0"}, tensor<?xf64> {pd.name = "out1"}, tensor<?x12xf64> {pd.name = "out2"}, tensor<i1> {pd.name = "out3"}) {
    %0 = "pd_prim.dim"(%index) {axis = 0 : i64} : (tensor<?xi64>) -> tensor<i64>
    %1 = "pd_prim.dim"(%x) {axis = 0 : i64} : (tensor<?x12xf64>) -> tensor<i64>
    %2 = "pd.full"() {dtype = f64, shape = array<i64>, value = 0 : i64} : () -> tensor<f64>
    %3 = "pd.full"() {dtype = i64, shape = array<i64>, value = 12 : i64} : () -> tensor<i64>
    %4 = "pd_prim.pack"(%1, %3) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %5 = "pd_prim.broadcast"(%2, %4) : (tensor<f64>, tensor<2xi64>) -> tensor<?x12xf64>
    %6 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0 : i64} : () -> tensor<i64>
    %7 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
    %8 = "pd_prim.iota"(%6, %7, %3) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<12xi64>
    %9 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 12, 1>} : () -> tensor<2xi64>
    %10 = "pd_prim.reshape"(%8, %9) : (tensor<12xi64>, tensor<2xi64>) -> tensor<12x1xi64>
    %11 = "pd.multiply"(%10, %8) : (tensor<12x1xi64>, tensor<12xi64>) -> tensor<12x12xi64>
    %12 = "pd.full"() {dtype = i64, shape = array<i64>, value = 6 : i64} : () -> tensor<i64>
    %13 = "pd.add"(%11, %12) : (tensor<12x12xi64>, tensor<i64>) -> tensor<12x12xi64>
    %14 = "pd.remainder"(%13, %3) : (tensor<12x12xi64>, tensor<i64>) -> tensor<12x12xi64>
    %15 = "pd.subtract"(%14, %12) : (tensor<12x12xi64>, tensor<i64>) -> tensor<12x12xi64>
    %16 = "pd.cast"(%15) {dtype = f64} : (tensor<12x12xi64>) -> tensor<12x12xf64>
    %17 = "pd.full"() {dtype = f64, shape = array<i64>, value = 12 : i64} : () -> tensor<f64>
    %18 = "pd.divide"(%16, %17) : (tensor<12x12xf64>, tensor<f64>) -> tensor<12x12xf64>
    %19 = "pd.full"() {dtype = f64, shape = array<i64>, value = -6.2831853071795862 : f64} : () -> tensor<f64>
    %20 = "pd.multiply"(%18, %19) : (tensor<12x12xf64>, tensor<f64>) -> tensor<12x12xf64>
    %21 = "pd.cos"(%20) : (tensor<12x12xf64>) -> tensor<12x12xf64>
    %22 = "pd.sin"(%20) : (tensor<12x12xf64>) -> tensor<12x12xf64>
    %23 = "pd_prim.pack"(%1, %3, %7, %7) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %24 = "pd_prim.reshape"(%x, %23) : (tensor<?x12xf64>, tensor<4xi64>) -> tensor<?x12x1x1xf64>
    %25 = "pd_prim.reshape"(%5, %23) : (tensor<?x12xf64>, tensor<4xi64>) -> tensor<?x12x1x1xf64>
    %26 = "pd.transpose"(%24) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x12x1x1xf64>) -> tensor<?x1x1x12xf64>
    %27 = "pd.transpose"(%25) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x12x1x1xf64>) -> tensor<?x1x1x12xf64>
    %28 = "pd_prim.dot"(%26, %21) : (tensor<?x1x1x12xf64>, tensor<12x12xf64>) -> tensor<?x1x1x12xf64>
    %29 = "pd_prim.dot"(%27, %22) : (tensor<?x1x1x12xf64>, tensor<12x12xf64>) -> tensor<?x1x1x12xf64>
    %30 = "pd.subtract"(%28, %29) : (tensor<?x1x1x12xf64>, tensor<?x1x1x12xf64>) -> tensor<?x1x1x12xf64>
    %31 = "pd_prim.dot"(%26, %22) : (tensor<?x1x1x12xf64>, tensor<12x12xf64>) -> tensor<?x1x1x12xf64>
    %32 = "pd_prim.dot"(%27, %21) : (tensor<?x1x1x12xf64>, tensor<12x12xf64>) -> tensor<?x1x1x12xf64>
    %33 = "pd.add"(%31, %32) : (tensor<?x1x1x12xf64>, tensor<?x1x1x12xf64>) -> tensor<?x1x1x12xf64>
    %34 = "pd.transpose"(%30) {perm = array<i64: 0, 1, 3, 2>} : (tensor<?x1x1x12xf64>) -> tensor<?x1x12x1xf64>
    %35 = "pd.transpose"(%33) {perm = array<i64: 0, 1, 3, 2>} : (tensor<?x1x1x12xf64>) -> tensor<?x1x12x1xf64>
    %36 = "pd_prim.reshape"(%34, %4) : (tensor<?x1x12x1xf64>, tensor<2xi64>) -> tensor<?x12xf64>
    %37 = "pd_prim.reshape"(%35, %4) : (tensor<?x1x12x1xf64>, tensor<2xi64>) -> tensor<?x12xf64>
    %38 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 0, 0>} : () -> tensor<2xi64>
    %39 = "pd.full"() {dtype = i64, shape = array<i64>, value = 7 : i64} : () -> tensor<i64>
    %40 = "pd_prim.pack"(%1, %39) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %41 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 1>} : () -> tensor<2xi64>
    %42 = "pd_prim.slice"(%36, %38, %40, %41) : (tensor<?x12xf64>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x7xf64>
    %43 = "pd_prim.slice"(%37, %38, %40, %41) : (tensor<?x12xf64>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x7xf64>
    %44 = "pd_prim.next_key"() : () -> tensor<i64>
    %45 = "pd_prim.hash"(%44) : (tensor<i64>) -> tensor<i64>
    %46 = "pd.full"() {dtype = i64, shape = array<i64>, value = 100 : i64} : () -> tensor<i64>
    %47 = "pd_prim.iota"(%6, %7, %46) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<100xi64>
    %48 = "pd.full"() {dtype = i64, shape = array<i64>, value = -7046029254386353131 : i64} : () -> tensor<i64>
    %49 = "pd.multiply"(%47, %48) : (tensor<100xi64>, tensor<i64>) -> tensor<100xi64>
    %50 = "pd.add"(%49, %45) : (tensor<100xi64>, tensor<i64>) -> tensor<100xi64>
    %51 = "pd_prim.hash"(%50) : (tensor<100xi64>) -> tensor<100xi64>
    %52 = "pd.full"() {dtype = i64, shape = array<i64>, value = 9007199254740991 : i64} : () -> tensor<i64>
    %53 = "pd.bitwise_and"(%51, %52) : (tensor<100xi64>, tensor<i64>) -> tensor<100xi64>
    %54 = "pd.cast"(%53) {dtype = f64} : (tensor<100xi64>) -> tensor<100xf64>
    %55 = "pd.full"() {dtype = f64, shape = array<i64>, value = 1.1102230246251565E-16 : f64} : () -> tensor<f64>
    %56 = "pd.multiply"(%54, %55) : (tensor<100xf64>, tensor<f64>) -> tensor<100xf64>
    %57 = "pd.full"() {dtype = f64, shape = array<i64>, value = 1.000000e+00 : f64} : () -> tensor<f64>
    %58 = "pd.full"() {dtype = f64, shape = array<i64>, value = 2.000000e+00 : f64} : () -> tensor<f64>
    %59 = "pd.subtract"(%58, %57) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    %60 = "pd.multiply"(%56, %59) : (tensor<100xf64>, tensor<f64>) -> tensor<100xf64>
    %61 = "pd.add"(%57, %60) : (tensor<f64>, tensor<100xf64>) -> tensor<100xf64>
    %62 = "pd.assign_value"() {dtype = i64, shape = array<i64: 0>, values = array<i64>} : () -> tensor<0xi64>
    %63 = "pd_prim.reduce"(%61) {axes = array<i64: 0>, kind = "min"} : (tensor<100xf64>) -> tensor<1xf64>
    %64 = "pd_prim.reshape"(%63, %62) : (tensor<1xf64>, tensor<0xi64>) -> tensor<f64>
    %65 = "pd.full"() {dtype = f64, shape = array<i64>, value = 1 : i64} : () -> tensor<f64>
    %66 = "pd.greater_equal"(%64, %65) : (tensor<f64>, tensor<f64>) -> tensor<i1>
    %67 = "pd_prim.reduce"(%61) {axes = array<i64: 0>, kind = "max"} : (tensor<100xf64>) -> tensor<1xf64>
    %68 = "pd_prim.reshape"(%67, %62) : (tensor<1xf64>, tensor<0xi64>) -> tensor<f64>
    %69 = "pd.full"() {dtype = f64, shape = array<i64>, value = 2 : i64} : () -> tensor<f64>
    %70 = "pd.less_than"(%68, %69) : (tensor<f64>, tensor<f64>) -> tensor<i1>
    %71 = "pd.bitwise_and"(%66, %70) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    %72 = "pd.subtract"(%68, %64) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    %73 = "pd.full"() {dtype = f64, shape = array<i64>, value = 5.000000e-01 : f64} : () -> tensor<f64>
    %74 = "pd.greater_than"(%72, %73) : (tensor<f64>, tensor<f64>) -> tensor<i1>
    %75 = "pd.bitwise_and"(%71, %74) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    %76 = "pd.equal"(%x, %x) : (tensor<?x12xf64>, tensor<?x12xf64>) -> tensor<?x12xi1>
    %77 = "pd.cast"(%76) {dtype = i64} : (tensor<?x12xi1>) -> tensor<?x12xi64>
    %78 = "pd_prim.reduce"(%77) {axes = array<i64: 1>, kind = "sum"} : (tensor<?x12xi64>) -> tensor<?x1xi64>
    %79 = "pd.less_than"(%78, %3) : (tensor<?x1xi64>, tensor<i64>) -> tensor<?x1xi1>
    %80 = "pd.full"() {dtype = i64, shape = array<i64>, value = 5 : i64} : () -> tensor<i64>
    %81 = "pd.where"(%79, %78, %80) : (tensor<?x1xi1>, tensor<?x1xi64>, tensor<i64>) -> tensor<?x1xi64>
    %82 = "pd.where"(%79, %78, %12) : (tensor<?x1xi1>, tensor<?x1xi64>, tensor<i64>) -> tensor<?x1xi64>
    %83 = "pd_builtin.combine"(%81, %82) : (tensor<?x1xi64>, tensor<?x1xi64>) -> !pd.vec<tuple<tensor<?x1xi64>, tensor<?x1xi64>>>
    %84 = "pd.concat"(%83, %7) : (!pd.vec<tuple<tensor<?x1xi64>, tensor<?x1xi64>>>, tensor<i64>) -> tensor<?x2xi64>
    %85 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 12>} : () -> tensor<2xi64>
    %86 = "pd_prim.reshape"(%8, %85) : (tensor<12xi64>, tensor<2xi64>) -> tensor<1x12xi64>
    %87 = "pd_prim.broadcast"(%86, %4) : (tensor<1x12xi64>, tensor<2xi64>) -> tensor<?x12xi64>
    %88 = "pd.full"() {dtype = i64, shape = array<i64>, value = 2 : i64} : () -> tensor<i64>
    %89 = "pd.full"() {dtype = i64, shape = array<i64>, value = 24 : i64} : () -> tensor<i64>
    %90 = "pd.less_than"(%88, %89) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %91:4 = "pd.while"(%90, %88, %7, %x, %87) ({
    ^bb0(%arg2: tensor<i64>, %arg3: tensor<i64>, %arg4: tensor<?x12xf64>, %arg5: tensor<?x12xi64>):
      %157 = "pd.bitwise_xor"(%8, %arg3) : (tensor<12xi64>, tensor<i64>) -> tensor<12xi64>
      %158 = "pd.less_than"(%157, %3) : (tensor<12xi64>, tensor<i64>) -> tensor<12xi1>
      %159 = "pd.where"(%158, %157, %8) : (tensor<12xi1>, tensor<12xi64>, tensor<12xi64>) -> tensor<12xi64>
      %160 = "pd_prim.gather"(%arg4, %159) {axis = 1 : i64} : (tensor<?x12xf64>, tensor<12xi64>) -> tensor<?x12xf64>
      %161 = "pd_prim.gather"(%arg5, %159) {axis = 1 : i64} : (tensor<?x12xi64>, tensor<12xi64>) -> tensor<?x12xi64>
      %162 = "pd.not_equal"(%160, %160) : (tensor<?x12xf64>, tensor<?x12xf64>) -> tensor<?x12xi1>
      %163 = "pd.not_equal"(%arg4, %arg4) : (tensor<?x12xf64>, tensor<?x12xf64>) -> tensor<?x12xi1>
      %164 = "pd.less_than"(%160, %arg4) : (tensor<?x12xf64>, tensor<?x12xf64>) -> tensor<?x12xi1>
      %165 = "pd.bitwise_not"(%162) : (tensor<?x12xi1>) -> tensor<?x12xi1>
      %166 = "pd.bitwise_and"(%163, %165) : (tensor<?x12xi1>, tensor<?x12xi1>) -> tensor<?x12xi1>
      %167 = "pd.bitwise_or"(%164, %166) : (tensor<?x12xi1>, tensor<?x12xi1>) -> tensor<?x12xi1>
      %168 = "pd.equal"(%160, %arg4) : (tensor<?x12xf64>, tensor<?x12xf64>) -> tensor<?x12xi1>
      %169 = "pd.bitwise_and"(%162, %163) : (tensor<?x12xi1>, tensor<?x12xi1>) -> tensor<?x12xi1>
      %170 = "pd.bitwise_or"(%168, %169) : (tensor<?x12xi1>, tensor<?x12xi1>) -> tensor<?x12xi1>
      %171 = "pd.less_than"(%161, %arg5) : (tensor<?x12xi64>, tensor<?x12xi64>) -> tensor<?x12xi1>
      %172 = "pd.where"(%170, %171, %167) : (tensor<?x12xi1>, tensor<?x12xi1>, tensor<?x12xi1>) -> tensor<?x12xi1>
      %173 = "pd.less_than"(%8, %159) : (tensor<12xi64>, tensor<12xi64>) -> tensor<12xi1>
      %174 = "pd_prim.reshape"(%173, %85) : (tensor<12xi1>, tensor<2xi64>) -> tensor<1x12xi1>
      %175 = "pd.equal"(%172, %174) : (tensor<?x12xi1>, tensor<1x12xi1>) -> tensor<?x12xi1>
      %176 = "pd.subtract"(%arg2, %7) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %177 = "pd.equal"(%arg3, %176) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %178 = "pd.full"() {dtype = i64, shape = array<i64>, value = 4 : i64} : () -> tensor<i64>
      %179 = "pd.floor_divide"(%arg2, %178) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %180 = "pd.floor_divide"(%arg3, %88) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %181 = "pd.where"(%177, %179, %180) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
      %182 = "pd.equal"(%181, %6) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %183 = "pd.multiply"(%arg2, %88) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %184 = "pd.where"(%182, %183, %arg2) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
      %185 = "pd.subtract"(%183, %7) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %186 = "pd.where"(%182, %185, %181) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
      %187 = "pd.where"(%175, %160, %arg4) : (tensor<?x12xi1>, tensor<?x12xf64>, tensor<?x12xf64>) -> tensor<?x12xf64>
      %188 = "pd.where"(%175, %161, %arg5) : (tensor<?x12xi1>, tensor<?x12xi64>, tensor<?x12xi64>) -> tensor<?x12xi64>
      %189 = "pd.less_than"(%184, %89) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      "pd_cf.yield"(%189, %184, %186, %187, %188) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x12xf64>, tensor<?x12xi64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x12xf64>, tensor<?x12xi64>) -> (tensor<i64>, tensor<i64>, tensor<?x12xf64>, tensor<?x12xi64>)
    %92 = "pd_prim.iota"(%6, %7, %1) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
    %93 = "pd_prim.pack"(%1, %7) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %94 = "pd_prim.reshape"(%92, %93) : (tensor<?xi64>, tensor<2xi64>) -> tensor<?x1xi64>
    %95 = "pd_prim.gather"(%91#3, %94, %84) {axis = 0 : i64} : (tensor<?x12xi64>, tensor<?x1xi64>, tensor<?x2xi64>) -> tensor<?x2xi64>
    %96 = "pd_prim.gather"(%x, %94, %95) {axis = 0 : i64} : (tensor<?x12xf64>, tensor<?x1xi64>, tensor<?x2xi64>) -> tensor<?x2xf64>
    %97 = "pd_prim.reduce"(%96) {axes = array<i64: 1>, kind = "sum"} : (tensor<?x2xf64>) -> tensor<?x1xf64>
    %98 = "pd.divide"(%97, %69) : (tensor<?x1xf64>, tensor<f64>) -> tensor<?x1xf64>
    %99 = "pd.abs"(%98) : (tensor<?x1xf64>) -> tensor<?x1xf64>
    %100 = "pd.full"() {dtype = f64, shape = array<i64>, value = 0x7FF0000000000000 : f64} : () -> tensor<f64>
    %101 = "pd.equal"(%99, %100) : (tensor<?x1xf64>, tensor<f64>) -> tensor<?x1xi1>
    %102 = "pd.multiply"(%96, %73) : (tensor<?x2xf64>, tensor<f64>) -> tensor<?x2xf64>
    %103 = "pd_prim.reduce"(%102) {axes = array<i64: 1>, kind = "sum"} : (tensor<?x2xf64>) -> tensor<?x1xf64>
    %104 = "pd.divide"(%103, %69) : (tensor<?x1xf64>, tensor<f64>) -> tensor<?x1xf64>
    %105 = "pd.multiply"(%104, %69) : (tensor<?x1xf64>, tensor<f64>) -> tensor<?x1xf64>
    %106 = "pd.where"(%101, %105, %98) : (tensor<?x1xi1>, tensor<?x1xf64>, tensor<?x1xf64>) -> tensor<?x1xf64>
    %107 = "pd.full"() {dtype = i64, shape = array<i64>, value = -1 : i64} : () -> tensor<i64>
    %108 = "pd_prim.pack"(%1) : (tensor<i64>) -> tensor<1xi64>
    %109 = "pd_prim.reshape"(%106, %108) : (tensor<?x1xf64>, tensor<1xi64>) -> tensor<?xf64>
    %110 = "pd.multiply"(%42, %42) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %111 = "pd.multiply"(%43, %43) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %112 = "pd.add"(%110, %111) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %113 = "pd.full"() {dtype = f64, shape = array<i64>, value = 1.5525180923007089E+231 : f64} : () -> tensor<f64>
    %114 = "pd.greater_than"(%112, %113) : (tensor<?x7xf64>, tensor<f64>) -> tensor<?x7xi1>
    %115 = "pd.full"() {dtype = f64, shape = array<i64>, value = 2.191809349008403E-193 : f64} : () -> tensor<f64>
    %116 = "pd.where"(%114, %115, %65) : (tensor<?x7xi1>, tensor<f64>, tensor<f64>) -> tensor<?x7xf64>
    %117 = "pd.full"() {dtype = f64, shape = array<i64>, value = 7.4583407312002067E-155 : f64} : () -> tensor<f64>
    %118 = "pd.less_than"(%112, %117) : (tensor<?x7xf64>, tensor<f64>) -> tensor<?x7xi1>
    %119 = "pd.full"() {dtype = f64, shape = array<i64>, value = 8.4162174424773976E+211 : f64} : () -> tensor<f64>
    %120 = "pd.where"(%118, %119, %116) : (tensor<?x7xi1>, tensor<f64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %121 = "pd.multiply"(%42, %120) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %122 = "pd.multiply"(%121, %121) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %123 = "pd.multiply"(%43, %120) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %124 = "pd.multiply"(%123, %123) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %125 = "pd.add"(%122, %124) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %126 = "pd.sqrt"(%125) : (tensor<?x7xf64>) -> tensor<?x7xf64>
    %127 = "pd.divide"(%126, %120) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %128 = "pd.abs"(%42) : (tensor<?x7xf64>) -> tensor<?x7xf64>
    %129 = "pd.equal"(%128, %100) : (tensor<?x7xf64>, tensor<f64>) -> tensor<?x7xi1>
    %130 = "pd.abs"(%43) : (tensor<?x7xf64>) -> tensor<?x7xf64>
    %131 = "pd.equal"(%130, %100) : (tensor<?x7xf64>, tensor<f64>) -> tensor<?x7xi1>
    %132 = "pd.bitwise_or"(%129, %131) : (tensor<?x7xi1>, tensor<?x7xi1>) -> tensor<?x7xi1>
    %133 = "pd.where"(%132, %100, %127) : (tensor<?x7xi1>, tensor<f64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %134 = "pd.multiply"(%1, %107) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %135 = "pd.greater_equal"(%index, %134) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi1>
    %136 = "pd.less_than"(%index, %1) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi1>
    %137 = "pd.bitwise_and"(%135, %136) : (tensor<?xi1>, tensor<?xi1>) -> tensor<?xi1>
    %138 = "pd.where"(%137, %6, %index) : (tensor<?xi1>, tensor<i64>, tensor<?xi64>) -> tensor<?xi64>
    %139 = "pd.full"() {dtype = i64, shape = array<i64>, value = -9223372036854775808 : i64} : () -> tensor<i64>
    %140 = "pd.bitwise_xor"(%138, %139) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
    %141 = "pd_prim.reduce"(%140) {axes = array<i64: 0>, kind = "max"} : (tensor<?xi64>) -> tensor<1xi64>
    %142 = "pd_prim.reshape"(%141, %62) : (tensor<1xi64>, tensor<0xi64>) -> tensor<i64>
    %143 = "pd.bitwise_xor"(%142, %139) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %144 = "pd.add"(%1, %107) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %145 = "pd.greater_equal"(%144, %6) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %146 = "pd.cast"(%145) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    %147 = "pd.equal"(%0, %6) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %148 = "pd.cast"(%147) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    %149 = "pd.maximum"(%146, %148) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %150 = "pd.equal"(%143, %6) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %151 = "pd.cast"(%150) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    %152 = "pd.minimum"(%149, %151) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    "pd_prim.check"(%152, %143, %1) {blanks = array<i64: 26, 43>, message = "an index is out of range: ? for the extent ?"} : (tensor<i64>, tensor<i64>, tensor<i64>) -> ()
    %153 = "pd.less_than"(%index, %6) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi1>
    %154 = "pd.add"(%index, %1) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
    %155 = "pd.where"(%153, %154, %index) : (tensor<?xi1>, tensor<?xi64>, tensor<?xi64>) -> tensor<?xi64>
    %156 = "pd_prim.gather"(%x, %155) {axis = 0 : i64} : (tensor<?x12xf64>, tensor<?xi64>) -> tensor<?x12xf64>
    return %133, %109, %156, %75 : tensor<?x7xf64>, tensor<?xf64>, tensor<?x12xf64>, tensor<i1>
  }
}
