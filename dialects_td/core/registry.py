"""pyir's dialects. `pd.add(x, y)` builds an op."""

from pyir.dialects_td.core.dialect import Dialect

pd = Dialect("pd")
cf = Dialect("pd_cf")
builtin = Dialect("pd_builtin")
prim = Dialect("pd_prim")  # Ops that Paddle lacks.
