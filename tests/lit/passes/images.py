# RUN: %python %s | filecheck %s
import numpy as np

from pyir import f32, pd
from pyir.testing import print_ir

FILTER = np.ones((64, 64, 1, 3), np.float32)
STATISTICS = [np.full(64, i + 1, np.float32) for i in range(4)]


def layer(x):
    return pd.relu(pd.batch_norm(pd.conv2d(x, FILTER), *STATISTICS, is_test=True)[0])


# A composite becomes primitives.
# CHECK-LABEL: // decomposing
# CHECK-NOT:   "pd.softmax"
# CHECK:       "pd_prim.reduce"{{.*}} kind = "max"
# CHECK:       "pd.exp"
@print_ir("decompose")
def decomposing(x: f32[None, 8]):
    return pd.softmax(x)


# An image stays channels-last from one convolution to the next.
# CHECK-LABEL: // sinking
# CHECK:       "pd_prim.conv"
# CHECK-NOT:   "pd.transpose"{{.*}}tensor<?x
# CHECK:       "pd_prim.conv"
@print_ir("decompose", "sink-transposes")
def sinking(x: f32[None, 64, None, None]):
    return layer(layer(x))


# An image that is flattened to tokens needs no transpose.
# CHECK-LABEL: // flattening
# CHECK:       "pd_prim.conv"
# CHECK-NOT:   "pd.transpose"
# CHECK:       return
@print_ir("decompose", "sink-transposes")
def flattening(x: f32[None, 64, None, None]):
    return pd.transpose(pd.relu(pd.flatten(pd.conv2d(x, FILTER), 2, 3)), [0, 2, 1])


# The differences of a row and a column are not laid out as a transpose.
# CHECK-LABEL: // pairing
# CHECK-NOT:   "pd.transpose"{{.*}}tensor<8x8
# CHECK:       return
@print_ir("decompose", "sink-transposes")
def pairing(x: f32[1, 8]):
    return x - x.T
