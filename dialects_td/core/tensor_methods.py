"""The base class that holds a tensor's operators and methods.

They build ops, and ops are declared in terms of tensors. So the class starts empty, below both, and
the package `methods` fills it from above. The stub beside this file shows the result to editors.
"""


class TensorMethods:
    pass
