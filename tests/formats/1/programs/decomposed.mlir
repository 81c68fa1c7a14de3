module {
  func.func @main(%x: tensor<?x12xf64> {pd.name = "x"}, %index: tensor<?xi64> {pd.name = "index"}) -> (tensor<?x7xf64> {pd.name = "out0"}, tensor<?xf64> {pd.name = "out1"}, tensor<?x12xf64> {pd.name = "out2"}, tensor<i1> {pd.name = "out3"}) {
    %0 = "pd_prim.dim"(%x) {axis = 0 : i64} : (tensor<?x12xf64>) -> tensor<i64>
    %1 = "pd.full"() {dtype = f64, shape = array<i64>, value = 0 : i64} : () -> tensor<f64>
    %2 = "pd.full"() {dtype = i64, shape = array<i64>, value = 12 : i64} : () -> tensor<i64>
    %3 = "pd_prim.pack"(%0, %2) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %4 = "pd_prim.broadcast"(%1, %3) : (tensor<f64>, tensor<2xi64>) -> tensor<?x12xf64>
    %5 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0 : i64} : () -> tensor<i64>
    %6 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
    %7 = "pd_prim.iota"(%5, %6, %2) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<12xi64>
    %8 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 12, 1>} : () -> tensor<2xi64>
    %9 = "pd_prim.reshape"(%7, %8) : (tensor<12xi64>, tensor<2xi64>) -> tensor<12x1xi64>
    %10 = "pd.multiply"(%9, %7) : (tensor<12x1xi64>, tensor<12xi64>) -> tensor<12x12xi64>
    %11 = "pd.full"() {dtype = i64, shape = array<i64>, value = 6 : i64} : () -> tensor<i64>
    %12 = "pd.add"(%10, %11) : (tensor<12x12xi64>, tensor<i64>) -> tensor<12x12xi64>
    %13 = "pd.remainder"(%12, %2) : (tensor<12x12xi64>, tensor<i64>) -> tensor<12x12xi64>
    %14 = "pd.subtract"(%13, %11) : (tensor<12x12xi64>, tensor<i64>) -> tensor<12x12xi64>
    %15 = "pd.cast"(%14) {dtype = f64} : (tensor<12x12xi64>) -> tensor<12x12xf64>
    %16 = "pd.full"() {dtype = f64, shape = array<i64>, value = 12 : i64} : () -> tensor<f64>
    %17 = "pd.divide"(%15, %16) : (tensor<12x12xf64>, tensor<f64>) -> tensor<12x12xf64>
    %18 = "pd.full"() {dtype = f64, shape = array<i64>, value = -6.2831853071795862 : f64} : () -> tensor<f64>
    %19 = "pd.multiply"(%17, %18) : (tensor<12x12xf64>, tensor<f64>) -> tensor<12x12xf64>
    %20 = "pd.cos"(%19) : (tensor<12x12xf64>) -> tensor<12x12xf64>
    %21 = "pd.sin"(%19) : (tensor<12x12xf64>) -> tensor<12x12xf64>
    %22 = "pd_prim.pack"(%0, %2, %6, %6) : (tensor<i64>, tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<4xi64>
    %23 = "pd_prim.reshape"(%x, %22) : (tensor<?x12xf64>, tensor<4xi64>) -> tensor<?x12x1x1xf64>
    %24 = "pd_prim.reshape"(%4, %22) : (tensor<?x12xf64>, tensor<4xi64>) -> tensor<?x12x1x1xf64>
    %25 = "pd.transpose"(%23) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x12x1x1xf64>) -> tensor<?x1x1x12xf64>
    %26 = "pd.transpose"(%24) {perm = array<i64: 0, 2, 3, 1>} : (tensor<?x12x1x1xf64>) -> tensor<?x1x1x12xf64>
    %27 = "pd_prim.dot"(%25, %20) : (tensor<?x1x1x12xf64>, tensor<12x12xf64>) -> tensor<?x1x1x12xf64>
    %28 = "pd_prim.dot"(%26, %21) : (tensor<?x1x1x12xf64>, tensor<12x12xf64>) -> tensor<?x1x1x12xf64>
    %29 = "pd.subtract"(%27, %28) : (tensor<?x1x1x12xf64>, tensor<?x1x1x12xf64>) -> tensor<?x1x1x12xf64>
    %30 = "pd_prim.dot"(%25, %21) : (tensor<?x1x1x12xf64>, tensor<12x12xf64>) -> tensor<?x1x1x12xf64>
    %31 = "pd_prim.dot"(%26, %20) : (tensor<?x1x1x12xf64>, tensor<12x12xf64>) -> tensor<?x1x1x12xf64>
    %32 = "pd.add"(%30, %31) : (tensor<?x1x1x12xf64>, tensor<?x1x1x12xf64>) -> tensor<?x1x1x12xf64>
    %33 = "pd.transpose"(%29) {perm = array<i64: 0, 1, 3, 2>} : (tensor<?x1x1x12xf64>) -> tensor<?x1x12x1xf64>
    %34 = "pd.transpose"(%32) {perm = array<i64: 0, 1, 3, 2>} : (tensor<?x1x1x12xf64>) -> tensor<?x1x12x1xf64>
    %35 = "pd_prim.reshape"(%33, %3) : (tensor<?x1x12x1xf64>, tensor<2xi64>) -> tensor<?x12xf64>
    %36 = "pd_prim.reshape"(%34, %3) : (tensor<?x1x12x1xf64>, tensor<2xi64>) -> tensor<?x12xf64>
    %37 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 0, 0>} : () -> tensor<2xi64>
    %38 = "pd.full"() {dtype = i64, shape = array<i64>, value = 7 : i64} : () -> tensor<i64>
    %39 = "pd_prim.pack"(%0, %38) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %40 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 1>} : () -> tensor<2xi64>
    %41 = "pd_prim.slice"(%35, %37, %39, %40) : (tensor<?x12xf64>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x7xf64>
    %42 = "pd_prim.slice"(%36, %37, %39, %40) : (tensor<?x12xf64>, tensor<2xi64>, tensor<2xi64>, tensor<2xi64>) -> tensor<?x7xf64>
    %43 = "pd_prim.next_key"() : () -> tensor<i64>
    %44 = "pd_prim.hash"(%43) : (tensor<i64>) -> tensor<i64>
    %45 = "pd.full"() {dtype = i64, shape = array<i64>, value = 100 : i64} : () -> tensor<i64>
    %46 = "pd_prim.iota"(%5, %6, %45) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<100xi64>
    %47 = "pd.full"() {dtype = i64, shape = array<i64>, value = -7046029254386353131 : i64} : () -> tensor<i64>
    %48 = "pd.multiply"(%46, %47) : (tensor<100xi64>, tensor<i64>) -> tensor<100xi64>
    %49 = "pd.add"(%48, %44) : (tensor<100xi64>, tensor<i64>) -> tensor<100xi64>
    %50 = "pd_prim.hash"(%49) : (tensor<100xi64>) -> tensor<100xi64>
    %51 = "pd.full"() {dtype = i64, shape = array<i64>, value = 9007199254740991 : i64} : () -> tensor<i64>
    %52 = "pd.bitwise_and"(%50, %51) : (tensor<100xi64>, tensor<i64>) -> tensor<100xi64>
    %53 = "pd.cast"(%52) {dtype = f64} : (tensor<100xi64>) -> tensor<100xf64>
    %54 = "pd.full"() {dtype = f64, shape = array<i64>, value = 1.1102230246251565E-16 : f64} : () -> tensor<f64>
    %55 = "pd.multiply"(%53, %54) : (tensor<100xf64>, tensor<f64>) -> tensor<100xf64>
    %56 = "pd.full"() {dtype = f64, shape = array<i64>, value = 1.000000e+00 : f64} : () -> tensor<f64>
    %57 = "pd.full"() {dtype = f64, shape = array<i64>, value = 2.000000e+00 : f64} : () -> tensor<f64>
    %58 = "pd.subtract"(%57, %56) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    %59 = "pd.multiply"(%55, %58) : (tensor<100xf64>, tensor<f64>) -> tensor<100xf64>
    %60 = "pd.add"(%56, %59) : (tensor<f64>, tensor<100xf64>) -> tensor<100xf64>
    %61 = "pd.assign_value"() {dtype = i64, shape = array<i64: 0>, values = array<i64>} : () -> tensor<0xi64>
    %62 = "pd_prim.reduce"(%60) {axes = array<i64: 0>, kind = "min"} : (tensor<100xf64>) -> tensor<1xf64>
    %63 = "pd_prim.reshape"(%62, %61) : (tensor<1xf64>, tensor<0xi64>) -> tensor<f64>
    %64 = "pd.full"() {dtype = f64, shape = array<i64>, value = 1 : i64} : () -> tensor<f64>
    %65 = "pd.greater_equal"(%63, %64) : (tensor<f64>, tensor<f64>) -> tensor<i1>
    %66 = "pd_prim.reduce"(%60) {axes = array<i64: 0>, kind = "max"} : (tensor<100xf64>) -> tensor<1xf64>
    %67 = "pd_prim.reshape"(%66, %61) : (tensor<1xf64>, tensor<0xi64>) -> tensor<f64>
    %68 = "pd.full"() {dtype = f64, shape = array<i64>, value = 2 : i64} : () -> tensor<f64>
    %69 = "pd.less_than"(%67, %68) : (tensor<f64>, tensor<f64>) -> tensor<i1>
    %70 = "pd.bitwise_and"(%65, %69) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    %71 = "pd.subtract"(%67, %63) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    %72 = "pd.full"() {dtype = f64, shape = array<i64>, value = 5.000000e-01 : f64} : () -> tensor<f64>
    %73 = "pd.greater_than"(%71, %72) : (tensor<f64>, tensor<f64>) -> tensor<i1>
    %74 = "pd.bitwise_and"(%70, %73) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    %75 = "pd.equal"(%x, %x) : (tensor<?x12xf64>, tensor<?x12xf64>) -> tensor<?x12xi1>
    %76 = "pd.cast"(%75) {dtype = i64} : (tensor<?x12xi1>) -> tensor<?x12xi64>
    %77 = "pd_prim.reduce"(%76) {axes = array<i64: 1>, kind = "sum"} : (tensor<?x12xi64>) -> tensor<?x1xi64>
    %78 = "pd.less_than"(%77, %2) : (tensor<?x1xi64>, tensor<i64>) -> tensor<?x1xi1>
    %79 = "pd.full"() {dtype = i64, shape = array<i64>, value = 5 : i64} : () -> tensor<i64>
    %80 = "pd.where"(%78, %77, %79) : (tensor<?x1xi1>, tensor<?x1xi64>, tensor<i64>) -> tensor<?x1xi64>
    %81 = "pd.where"(%78, %77, %11) : (tensor<?x1xi1>, tensor<?x1xi64>, tensor<i64>) -> tensor<?x1xi64>
    %82 = "pd_builtin.combine"(%80, %81) : (tensor<?x1xi64>, tensor<?x1xi64>) -> !pd.vec<tuple<tensor<?x1xi64>, tensor<?x1xi64>>>
    %83 = "pd.concat"(%82, %6) : (!pd.vec<tuple<tensor<?x1xi64>, tensor<?x1xi64>>>, tensor<i64>) -> tensor<?x2xi64>
    %84 = "pd.assign_value"() {dtype = i64, shape = array<i64: 2>, values = array<i64: 1, 12>} : () -> tensor<2xi64>
    %85 = "pd_prim.reshape"(%7, %84) : (tensor<12xi64>, tensor<2xi64>) -> tensor<1x12xi64>
    %86 = "pd_prim.broadcast"(%85, %3) : (tensor<1x12xi64>, tensor<2xi64>) -> tensor<?x12xi64>
    %87 = "pd.full"() {dtype = i64, shape = array<i64>, value = 2 : i64} : () -> tensor<i64>
    %88 = "pd.full"() {dtype = i64, shape = array<i64>, value = 24 : i64} : () -> tensor<i64>
    %89 = "pd.less_than"(%87, %88) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %90:4 = "pd.while"(%89, %87, %6, %x, %86) ({
    ^bb0(%arg2: tensor<i64>, %arg3: tensor<i64>, %arg4: tensor<?x12xf64>, %arg5: tensor<?x12xi64>):
      %130 = "pd.bitwise_xor"(%7, %arg3) : (tensor<12xi64>, tensor<i64>) -> tensor<12xi64>
      %131 = "pd.less_than"(%130, %2) : (tensor<12xi64>, tensor<i64>) -> tensor<12xi1>
      %132 = "pd.where"(%131, %130, %7) : (tensor<12xi1>, tensor<12xi64>, tensor<12xi64>) -> tensor<12xi64>
      %133 = "pd_prim.gather"(%arg4, %132) {axis = 1 : i64} : (tensor<?x12xf64>, tensor<12xi64>) -> tensor<?x12xf64>
      %134 = "pd_prim.gather"(%arg5, %132) {axis = 1 : i64} : (tensor<?x12xi64>, tensor<12xi64>) -> tensor<?x12xi64>
      %135 = "pd.not_equal"(%133, %133) : (tensor<?x12xf64>, tensor<?x12xf64>) -> tensor<?x12xi1>
      %136 = "pd.not_equal"(%arg4, %arg4) : (tensor<?x12xf64>, tensor<?x12xf64>) -> tensor<?x12xi1>
      %137 = "pd.less_than"(%133, %arg4) : (tensor<?x12xf64>, tensor<?x12xf64>) -> tensor<?x12xi1>
      %138 = "pd.bitwise_not"(%135) : (tensor<?x12xi1>) -> tensor<?x12xi1>
      %139 = "pd.bitwise_and"(%136, %138) : (tensor<?x12xi1>, tensor<?x12xi1>) -> tensor<?x12xi1>
      %140 = "pd.bitwise_or"(%137, %139) : (tensor<?x12xi1>, tensor<?x12xi1>) -> tensor<?x12xi1>
      %141 = "pd.equal"(%133, %arg4) : (tensor<?x12xf64>, tensor<?x12xf64>) -> tensor<?x12xi1>
      %142 = "pd.bitwise_and"(%135, %136) : (tensor<?x12xi1>, tensor<?x12xi1>) -> tensor<?x12xi1>
      %143 = "pd.bitwise_or"(%141, %142) : (tensor<?x12xi1>, tensor<?x12xi1>) -> tensor<?x12xi1>
      %144 = "pd.less_than"(%134, %arg5) : (tensor<?x12xi64>, tensor<?x12xi64>) -> tensor<?x12xi1>
      %145 = "pd.where"(%143, %144, %140) : (tensor<?x12xi1>, tensor<?x12xi1>, tensor<?x12xi1>) -> tensor<?x12xi1>
      %146 = "pd.less_than"(%7, %132) : (tensor<12xi64>, tensor<12xi64>) -> tensor<12xi1>
      %147 = "pd_prim.reshape"(%146, %84) : (tensor<12xi1>, tensor<2xi64>) -> tensor<1x12xi1>
      %148 = "pd.equal"(%145, %147) : (tensor<?x12xi1>, tensor<1x12xi1>) -> tensor<?x12xi1>
      %149 = "pd.subtract"(%arg2, %6) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %150 = "pd.equal"(%arg3, %149) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %151 = "pd.full"() {dtype = i64, shape = array<i64>, value = 4 : i64} : () -> tensor<i64>
      %152 = "pd.floor_divide"(%arg2, %151) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %153 = "pd.floor_divide"(%arg3, %87) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %154 = "pd.where"(%150, %152, %153) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
      %155 = "pd.equal"(%154, %5) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %156 = "pd.multiply"(%arg2, %87) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %157 = "pd.where"(%155, %156, %arg2) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
      %158 = "pd.subtract"(%156, %6) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      %159 = "pd.where"(%155, %158, %154) : (tensor<i1>, tensor<i64>, tensor<i64>) -> tensor<i64>
      %160 = "pd.where"(%148, %133, %arg4) : (tensor<?x12xi1>, tensor<?x12xf64>, tensor<?x12xf64>) -> tensor<?x12xf64>
      %161 = "pd.where"(%148, %134, %arg5) : (tensor<?x12xi1>, tensor<?x12xi64>, tensor<?x12xi64>) -> tensor<?x12xi64>
      %162 = "pd.less_than"(%157, %88) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      "pd_cf.yield"(%162, %157, %159, %160, %161) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x12xf64>, tensor<?x12xi64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<i64>, tensor<?x12xf64>, tensor<?x12xi64>) -> (tensor<i64>, tensor<i64>, tensor<?x12xf64>, tensor<?x12xi64>)
    %91 = "pd_prim.iota"(%5, %6, %0) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<?xi64>
    %92 = "pd_prim.pack"(%0, %6) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %93 = "pd_prim.reshape"(%91, %92) : (tensor<?xi64>, tensor<2xi64>) -> tensor<?x1xi64>
    %94 = "pd_prim.gather"(%90#3, %93, %83) {axis = 0 : i64} : (tensor<?x12xi64>, tensor<?x1xi64>, tensor<?x2xi64>) -> tensor<?x2xi64>
    %95 = "pd_prim.gather"(%x, %93, %94) {axis = 0 : i64} : (tensor<?x12xf64>, tensor<?x1xi64>, tensor<?x2xi64>) -> tensor<?x2xf64>
    %96 = "pd.divide"(%95, %68) : (tensor<?x2xf64>, tensor<f64>) -> tensor<?x2xf64>
    %97 = "pd_prim.reduce"(%96) {axes = array<i64: 1>, kind = "sum"} : (tensor<?x2xf64>) -> tensor<?x1xf64>
    %98 = "pd.full"() {dtype = i64, shape = array<i64>, value = -1 : i64} : () -> tensor<i64>
    %99 = "pd_prim.pack"(%0) : (tensor<i64>) -> tensor<1xi64>
    %100 = "pd_prim.reshape"(%97, %99) : (tensor<?x1xf64>, tensor<1xi64>) -> tensor<?xf64>
    %101 = "pd.abs"(%41) : (tensor<?x7xf64>) -> tensor<?x7xf64>
    %102 = "pd.abs"(%42) : (tensor<?x7xf64>) -> tensor<?x7xf64>
    %103 = "pd.maximum"(%101, %102) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %104 = "pd.greater_than"(%103, %1) : (tensor<?x7xf64>, tensor<f64>) -> tensor<?x7xi1>
    %105 = "pd.abs"(%103) : (tensor<?x7xf64>) -> tensor<?x7xf64>
    %106 = "pd.full"() {dtype = f64, shape = array<i64>, value = 0x7FF0000000000000 : f64} : () -> tensor<f64>
    %107 = "pd.less_than"(%105, %106) : (tensor<?x7xf64>, tensor<f64>) -> tensor<?x7xi1>
    %108 = "pd.bitwise_and"(%104, %107) : (tensor<?x7xi1>, tensor<?x7xi1>) -> tensor<?x7xi1>
    %109 = "pd.where"(%108, %103, %64) : (tensor<?x7xi1>, tensor<?x7xf64>, tensor<f64>) -> tensor<?x7xf64>
    %110 = "pd.divide"(%41, %109) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %111 = "pd.divide"(%42, %109) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %112 = "pd.multiply"(%110, %110) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %113 = "pd.multiply"(%111, %111) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %114 = "pd.add"(%112, %113) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %115 = "pd.equal"(%114, %1) : (tensor<?x7xf64>, tensor<f64>) -> tensor<?x7xi1>
    %116 = "pd.where"(%115, %64, %114) : (tensor<?x7xi1>, tensor<f64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %117 = "pd.sqrt"(%116) : (tensor<?x7xf64>) -> tensor<?x7xf64>
    %118 = "pd.multiply"(%117, %109) : (tensor<?x7xf64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %119 = "pd.where"(%115, %1, %118) : (tensor<?x7xi1>, tensor<f64>, tensor<?x7xf64>) -> tensor<?x7xf64>
    %120 = "pd.multiply"(%0, %98) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %121 = "pd.greater_equal"(%index, %120) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi1>
    %122 = "pd.less_than"(%index, %0) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi1>
    %123 = "pd.bitwise_and"(%121, %122) : (tensor<?xi1>, tensor<?xi1>) -> tensor<?xi1>
    %124 = "pd_prim.reduce"(%123) {axes = array<i64: 0>, kind = "min"} : (tensor<?xi1>) -> tensor<1xi1>
    %125 = "pd_prim.element"(%124) {position = array<i64: 0>} : (tensor<1xi1>) -> tensor<i64>
    "pd_prim.check"(%125) {message = "an index is out of range"} : (tensor<i64>) -> ()
    %126 = "pd.less_than"(%index, %5) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi1>
    %127 = "pd.add"(%index, %0) : (tensor<?xi64>, tensor<i64>) -> tensor<?xi64>
    %128 = "pd.where"(%126, %127, %index) : (tensor<?xi1>, tensor<?xi64>, tensor<?xi64>) -> tensor<?xi64>
    %129 = "pd_prim.gather"(%x, %128) {axis = 0 : i64} : (tensor<?x12xf64>, tensor<?xi64>) -> tensor<?x12xf64>
    return %119, %100, %129, %74 : tensor<?x7xf64>, tensor<?xf64>, tensor<?x12xf64>, tensor<i1>
  }
}
