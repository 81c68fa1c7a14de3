# RUN: %python %s | pyir opt | filecheck %s
# Inputs, parameters, stacks and aliases keep their names through printing and parsing.
import numpy as np

from pyir import f64, pd
from pyir.testing import print_backward


# CHECK: @main(%signal: tensor<64xf64> {pd.name = "signal"}, %out0_grad:
# CHECK: %constant_0 = "pd_builtin.parameter"
# CHECK: %hidden = "pd.tanh"
# CHECK: %stack:3 = "pd_cf.stack_create"
@print_backward()
def names(signal: f64[64]):
    hidden = pd.tanh(signal * np.ones(64)).named("hidden")
    return pd.while_loop(lambda h: h.sum() < 9, lambda h: pd.exp(h), hidden)
