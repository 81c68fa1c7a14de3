module {
  func.func @main(%x0: tensor<?xi32> {pd.name = "x0"}, %x1: tensor<?xi32> {pd.name = "x1"}, %fetch_name_0_grad: tensor<?xf32> {pd.name = "fetch_name_0_grad"}) -> (tensor<?xf32> {pd.name = "fetch_name_0"}, tensor<6x3xf32> {pd.name = "embedding_0.w_0_grad"}) {
    %0 = "pd_prim.dim"(%fetch_name_0_grad) {axis = 0 : i64} : (tensor<?xf32>) -> tensor<i64>
    %1 = "pd_prim.dim"(%x1) {axis = 0 : i64} : (tensor<?xi32>) -> tensor<i64>
    %2 = "pd_prim.dim"(%x0) {axis = 0 : i64} : (tensor<?xi32>) -> tensor<i64>
    %embedding_0.w_0 = "pd_builtin.parameter"() {parameter_name = "embedding_0.w_0"} : () -> tensor<6x3xf32>
    %3 = "pd.embedding"(%x0, %embedding_0.w_0) {padding_idx = -1 : i64, sparse = true} : (tensor<?xi32>, tensor<6x3xf32>) -> tensor<?x3xf32>
    %4 = "pd.embedding"(%x1, %embedding_0.w_0) {padding_idx = -1 : i64, sparse = true} : (tensor<?xi32>, tensor<6x3xf32>) -> tensor<?x3xf32>
    %5 = "pd.multiply"(%3, %4) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
    %6 = "pd_prim.reduce"(%5) {axes = array<i64: 1>, kind = "sum"} : (tensor<?x3xf32>) -> tensor<?x1xf32>
    %7 = "pd_prim.broadcast_extent"(%2, %1) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %8 = "pd_prim.pack"(%7) : (tensor<i64>) -> tensor<1xi64>
    %9 = "pd_prim.reshape"(%6, %8) : (tensor<?x1xf32>, tensor<1xi64>) -> tensor<?xf32>
    %10 = "pd.full"() {dtype = i64, shape = array<i64>, value = -1 : i64} : () -> tensor<i64>
    %11 = "pd.multiply"(%7, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %12 = "pd.add"(%11, %0) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %13 = "pd.full"() {dtype = i64, shape = array<i64>, value = 0 : i64} : () -> tensor<i64>
    %14 = "pd.equal"(%12, %13) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %15 = "pd.cast"(%14) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    "pd_prim.check"(%15) {message = "the cotangent fetch_name_0_grad and its output must have the same shape, not [?] and [?]"} : (tensor<i64>) -> ()
    %16 = "pd_prim.reshape"(%fetch_name_0_grad, %8) : (tensor<?xf32>, tensor<1xi64>) -> tensor<?xf32>
    %17 = "pd.full"() {dtype = i64, shape = array<i64>, value = 1 : i64} : () -> tensor<i64>
    %18 = "pd_prim.pack"(%7, %17) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %19 = "pd_prim.reshape"(%16, %18) : (tensor<?xf32>, tensor<2xi64>) -> tensor<?x1xf32>
    %20 = "pd.full"() {dtype = i64, shape = array<i64>, value = 3 : i64} : () -> tensor<i64>
    %21 = "pd_prim.pack"(%7, %20) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %22 = "pd_prim.broadcast"(%19, %21) : (tensor<?x1xf32>, tensor<2xi64>) -> tensor<?x3xf32>
    %23 = "pd.multiply"(%22, %4) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
    %24 = "pd.add"(%2, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %25 = "pd.equal"(%24, %13) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %26 = "pd.cast"(%25) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    %27 = "pd.multiply"(%7, %26) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %28 = "pd.multiply"(%26, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %29 = "pd.add"(%27, %28) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %30 = "pd.add"(%29, %17) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %31 = "pd_prim.pack"(%30, %2, %20) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
    %32 = "pd_prim.reshape"(%23, %31) : (tensor<?x3xf32>, tensor<3xi64>) -> tensor<?x?x3xf32>
    %33 = "pd_prim.reduce"(%32) {axes = array<i64: 0>, kind = "sum"} : (tensor<?x?x3xf32>) -> tensor<1x?x3xf32>
    %34 = "pd_prim.pack"(%2, %20) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %35 = "pd_prim.reshape"(%33, %34) : (tensor<1x?x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
    %36 = "pd.multiply"(%22, %3) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
    %37 = "pd.add"(%1, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %38 = "pd.equal"(%37, %13) : (tensor<i64>, tensor<i64>) -> tensor<i1>
    %39 = "pd.cast"(%38) {dtype = i64} : (tensor<i1>) -> tensor<i64>
    %40 = "pd.multiply"(%7, %39) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %41 = "pd.multiply"(%39, %10) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %42 = "pd.add"(%40, %41) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %43 = "pd.add"(%42, %17) : (tensor<i64>, tensor<i64>) -> tensor<i64>
    %44 = "pd_prim.pack"(%43, %1, %20) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<3xi64>
    %45 = "pd_prim.reshape"(%36, %44) : (tensor<?x3xf32>, tensor<3xi64>) -> tensor<?x?x3xf32>
    %46 = "pd_prim.reduce"(%45) {axes = array<i64: 0>, kind = "sum"} : (tensor<?x?x3xf32>) -> tensor<1x?x3xf32>
    %47 = "pd_prim.pack"(%1, %20) : (tensor<i64>, tensor<i64>) -> tensor<2xi64>
    %48 = "pd_prim.reshape"(%46, %47) : (tensor<1x?x3xf32>, tensor<2xi64>) -> tensor<?x3xf32>
    %49 = "pd.embedding_sparse_grad"(%x1, %embedding_0.w_0, %48) {padding_idx = -1 : i64} : (tensor<?xi32>, tensor<6x3xf32>, tensor<?x3xf32>) -> !pd.selected_rows<tensor<6x3xf32>>
    %50 = "pd.embedding_sparse_grad"(%x0, %embedding_0.w_0, %35) {padding_idx = -1 : i64} : (tensor<?xi32>, tensor<6x3xf32>, tensor<?x3xf32>) -> !pd.selected_rows<tensor<6x3xf32>>
    %51 = "pd_builtin.combine"(%49, %50) : (!pd.selected_rows<tensor<6x3xf32>>, !pd.selected_rows<tensor<6x3xf32>>) -> !pd.vec<tuple<!pd.selected_rows<tensor<6x3xf32>>, !pd.selected_rows<tensor<6x3xf32>>>>
    %52 = "pd.add_n"(%51) : (!pd.vec<tuple<!pd.selected_rows<tensor<6x3xf32>>, !pd.selected_rows<tensor<6x3xf32>>>>) -> !pd.selected_rows<tensor<6x3xf32>>
    %53 = "pd_prim.to_dense"(%52) : (!pd.selected_rows<tensor<6x3xf32>>) -> tensor<6x3xf32>
    return %9, %53 : tensor<?xf32>, tensor<6x3xf32>
  }
}
