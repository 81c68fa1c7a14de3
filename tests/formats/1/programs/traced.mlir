module {
  func.func @main(%x: tensor<f64> {pd.name = "x"}) -> (tensor<f64> {pd.name = "out0"}) {
    %0 = "pd.full"() {dtype = f64, shape = array<i64>, value = 100 : i64} : () -> tensor<f64>
    %1 = "pd.less_than"(%x, %0) : (tensor<f64>, tensor<f64>) -> tensor<i1>
    %2 = "pd.while"(%1, %x) ({
    ^bb0(%arg1: tensor<f64>):
      %7 = "pd.multiply"(%arg1, %x) : (tensor<f64>, tensor<f64>) -> tensor<f64>
      %8 = "pd.full"() {dtype = f64, shape = array<i64>, value = 100 : i64} : () -> tensor<f64>
      %9 = "pd.less_than"(%7, %8) : (tensor<f64>, tensor<f64>) -> tensor<i1>
      "pd_cf.yield"(%9, %7) : (tensor<i1>, tensor<f64>) -> ()
    }) : (tensor<i1>, tensor<f64>) -> tensor<f64>
    %3 = "pd_prim.custom_vjp"(%x) ({
    ^bb0(%arg1: tensor<f64>):
      %7 = "pd_prim.custom_vjp"(%arg1) ({
      ^bb0(%arg2: tensor<f64>):
        %8 = "pd.pylayer"(%arg2) ({
        ^bb0(%arg3: tensor<f64>):
          %9 = "pd.floor"(%arg3) : (tensor<f64>) -> tensor<f64>
          "pd_cf.yield"(%9) : (tensor<f64>) -> ()
        }) {backward_function_id = -1 : i64} : (tensor<f64>) -> tensor<f64>
        "pd_cf.yield"(%8) : (tensor<f64>) -> ()
      }, {
      ^bb0(%arg2: tensor<f64>):
        "pd_cf.yield"(%arg2) : (tensor<f64>) -> ()
      }) {backward_function_id = -1 : i64, residuals = 0 : i64} : (tensor<f64>) -> tensor<f64>
      "pd_cf.yield"(%7) : (tensor<f64>) -> ()
    }, {
    ^bb0(%arg1: tensor<f64>):
      "pd_cf.yield"(%arg1) : (tensor<f64>) -> ()
    }) {backward_function_id = -1 : i64, residuals = 0 : i64} : (tensor<f64>) -> tensor<f64>
    %4 = "pd.full"() {dtype = f64, shape = array<i64>, value = 2 : i64} : () -> tensor<f64>
    %5 = "pd.multiply"(%4, %3) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    %6 = "pd.add"(%2, %5) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    return %6 : tensor<f64>
  }
}
