// RUN: pyir opt %cases/flow_while_data_dependent --grad x0 --print-ir-after-all --dce 2>&1 | filecheck %s
// `pyir opt` reads Paddle's files, and shows the IR after each pass.

// CHECK: IR Dump After vjp
// CHECK: {pd.name = "x0_grad"}
// CHECK: "pd_cf.tuple_pop"
// CHECK: IR Dump After dce
