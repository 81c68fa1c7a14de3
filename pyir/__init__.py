"""PaddlePaddle's IR as MLIR dialects: load a program, differentiate it, compile it and run it.

The names are listed in `__init__.pyi`. Each is imported on first use, so that running a compiled
file never loads the compiler.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
