"""The composites, by family. Importing this package declares them, and the primitives."""

from importlib import import_module
from pkgutil import walk_packages

from pyir.dialects_td import primitives
from pyir.dialects_td.core import methods

for _path, _package in ((primitives.__path__, primitives.__name__), (__path__, __name__)):
    for _module in walk_packages(_path, f"{_package}."):
        import_module(_module.name)
methods.install()
