module {
  func.func @main(%x: tensor<f64> {pd.name = "x"}, %out0_grad: tensor<f64> {pd.name = "out0_grad"}) -> (tensor<f64> {pd.name = "out0"}, tensor<f64> {pd.name = "x_grad"}) {
    %0 = "pd.full"() {dtype = f64, shape = array<i64>, value = 100 : i64} : () -> tensor<f64>
    %1 = "pd.less_than"(%x, %0) : (tensor<f64>, tensor<f64>) -> tensor<i1>
    %2 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0 : i64} : () -> tensor<i64>
    %stack:3 = "pd_cf.stack_create"() {is_balanced = true} : () -> (!pd_cf.stack, !pd_cf.inlet, !pd_cf.outlet)
    %3:2 = "pd.while"(%1, %x, %2) ({
    ^bb0(%arg2: tensor<f64>, %arg3: tensor<i64>):
      %12 = "pd.multiply"(%arg2, %x) : (tensor<f64>, tensor<f64>) -> tensor<f64>
      %13 = "pd.less_than"(%12, %0) : (tensor<f64>, tensor<f64>) -> tensor<i1>
      %14 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
      %15 = "pd.add"(%arg3, %14) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.tuple_push"(%stack#1, %arg2) : (!pd_cf.inlet, tensor<f64>) -> ()
      "pd_cf.yield"(%13, %12, %15) : (tensor<i1>, tensor<f64>, tensor<i64>) -> ()
    }) : (tensor<i1>, tensor<f64>, tensor<i64>) -> (tensor<f64>, tensor<i64>)
    %4 = "pd_prim.custom_vjp"(%x) ({
    ^bb0(%arg2: tensor<f64>):
      %12 = "pd.pylayer"(%arg2) ({
      ^bb0(%arg3: tensor<f64>):
        %13 = "pd.floor"(%arg3) : (tensor<f64>) -> tensor<f64>
        "pd_cf.yield"(%13) : (tensor<f64>) -> ()
      }) {backward_function_id = -1 : i64} : (tensor<f64>) -> tensor<f64>
      "pd_cf.yield"(%12) : (tensor<f64>) -> ()
    }, {
    ^bb0(%arg2: tensor<f64>):
      "pd_cf.yield"(%arg2) : (tensor<f64>) -> ()
    }) {backward_function_id = -1 : i64, residuals = 0 : i64} : (tensor<f64>) -> tensor<f64>
    %5 = "pd.full"() {dtype = f64, shape = array<i64>, value = 2 : i64} : () -> tensor<f64>
    %6 = "pd.multiply"(%5, %4) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    %7 = "pd.add"(%3#0, %6) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    %8 = "pd.multiply"(%out0_grad, %5) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    %9 = "pd.greater_than"(%3#1, %2) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %10:3 = "pd.while"(%9, %3#1, %out0_grad, %8) ({
    ^bb0(%arg2: tensor<i64>, %arg3: tensor<f64>, %arg4: tensor<f64>):
      %12 = "pd_cf.tuple_pop"(%stack#2) : (!pd_cf.outlet) -> tensor<f64>
      %13 = "pd.multiply"(%arg3, %x) : (tensor<f64>, tensor<f64>) -> tensor<f64>
      %14 = "pd.multiply"(%arg3, %12) : (tensor<f64>, tensor<f64>) -> tensor<f64>
      %15 = "pd.add"(%arg4, %14) : (tensor<f64>, tensor<f64>) -> tensor<f64>
      %16 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
      %17 = "pd.greater_than"(%arg2, %16) : (tensor<i64>, tensor<i64>) -> tensor<i1>
      %18 = "pd.subtract"(%arg2, %16) : (tensor<i64>, tensor<i64>) -> tensor<i64>
      "pd_cf.yield"(%17, %18, %13, %15) : (tensor<i1>, tensor<i64>, tensor<f64>, tensor<f64>) -> ()
    }) : (tensor<i1>, tensor<i64>, tensor<f64>, tensor<f64>) -> (tensor<i64>, tensor<f64>, tensor<f64>)
    %11 = "pd.add"(%10#2, %10#1) : (tensor<f64>, tensor<f64>) -> tensor<f64>
    return %7, %11 : tensor<f64>, tensor<f64>
  }
}
