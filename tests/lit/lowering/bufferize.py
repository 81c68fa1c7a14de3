# RUN: %python %s | filecheck %s
import numpy as np

from pyir import boolean, f32, i64, pd
from pyir.testing import print_backward, print_ir

W = np.ones((40, 200), np.float32)


# A dead tensor leaves its scratch slot to the next. The result is moved out, and not copied.
# CHECK-LABEL: // layers
# CHECK:       func.func @main
# CHECK:         %[[A:.*]] = "mem.alloc"({{.*}}) {scratch, slot = "scratch_0", unit = 800 : index}
# CHECK:         "mem.dispatch"({{.*}}, %[[A]])
# CHECK:         "mem.alloc"{{.*}} slot = "scratch_1"
# CHECK:         "mem.free"(%[[A]])
# CHECK:         "mem.alloc"{{.*}} slot = "scratch_0"
# CHECK-NOT:     mem.copy
# CHECK:         "mem.move"
# CHECK-NEXT:    "mem.to_tensor"
@print_ir("bufferize")
def layers(x: f32[None, 40]):
    return pd.relu(pd.relu(pd.relu(x @ W) @ W.T) @ W) @ W.T


# The argument is copied once, and then each trip writes in place. Only integers are carried.
# CHECK-LABEL: // rows
# CHECK:       func.func @main
# CHECK:         "mem.copy"
# CHECK:         scf.while {{.*}} : ({{[indexa0-9, ]*}}) ->
# CHECK-NOT:       {{mem.copy|mem.alloc|mem.move}}
# CHECK:           scf.yield
@print_ir("bufferize")
def rows(x: f32[None, 4]):
    return pd.fori_loop(1, x.shape[0], lambda i, y: y.at[i].set(y[i - 1] * 2), x)


# Two carries that change places are moved, and one steps aside.
# CHECK-LABEL:   // swap
# CHECK:         func.func @main
# CHECK:           scf.while
# CHECK-NOT:         mem.copy
# CHECK:             "mem.move"({{.*}}) {from = "[[B:.*]]", to = "[[ASIDE:.*]]"}
# CHECK-NOT:         mem.copy
# CHECK:             "mem.move"({{.*}}) {from = "[[ASIDE]]"
# CHECK-NOT:         mem.copy
# CHECK:             scf.yield
@print_ir("bufferize")
def swap(x: f32[None], y: f32[None], n: i64):
    return pd.fori_loop(0, n, lambda i, pair: pair[::-1], (x, y))


# A branch copies what it has only borrowed, and moves what it owns.
# CHECK-LABEL: // branch
# CHECK:       func.func @main
# CHECK:         scf.if
# CHECK:           "mem.copy"
# CHECK:         } else {
# CHECK-NOT:       mem.copy
# CHECK:           scf.yield
@print_ir("bufferize")
def branch(x: f32[None], c: boolean):
    return pd.cond(c, lambda: x, lambda: x * x)


# A small tensor needs no slot. The backward pass reads what it pops where it lies.
# CHECK-LABEL: // stack
# CHECK:       func.func @main
# CHECK:         "mem.local"() {size = 16 : index}
# CHECK:         "mem.push"
# CHECK:         %[[H:.*]] = "mem.pop"
# CHECK-NOT:     "mem.copy"(%[[H]],
# CHECK:         "mem.dispatch"({{.*}}%[[H]]
@print_backward("bufferize")
def stack(x: f32[4], n: i64):
    return pd.fori_loop(0, n, lambda i, h: h * h, x)


# An array is its length, the end of its room, a table and its items.
# CHECK-LABEL: // array
# CHECK:       func.func @main
# CHECK:         scf.while {{.*}}index, index, tensor<?xindex>, tensor<?xf32>)
# CHECK:           %[[ITEMS:.*]] = "mem.reserve"({{.*}}) : (tensor<?xf32>, index)
# CHECK-NEXT:      "mem.write"(%[[ITEMS]], {{.*}}) : (tensor<?xf32>, index, tensor<3xf32>)
# CHECK:         "mem.read"
# CHECK-NOT:     pd.array
@print_ir("lower-containers")
def array(x: f32[3], n: i64):
    items = pd.fori_loop(0, n, lambda i, xs: pd.array_write(xs, x), pd.create_array("float32"))
    return pd.array_read(items, 2)


# A parameter that is updated in part is not copied, and the call cannot stop from then on.
# CHECK-LABEL: // cache
# CHECK:       func.func @main
# CHECK:         %[[CACHE:.*]] = "mem.slot"() {slot = "weight_0"}
# CHECK-NOT:     mem.alloc
# CHECK:         "mem.commit"
# CHECK-NEXT:    "mem.dispatch"({{.*}}, %[[CACHE]])
# CHECK-NOT:     mem.move
# CHECK:         return
@print_ir("bufferize")
def cache(table: f32[100, 40], row: f32[40], i: i64):
    held = pd.builtin.parameter("cache", like=[table])
    pd.builtin.set_parameter(held.at[i].set(row), "cache")
    return ()
