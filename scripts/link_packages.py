"""Hatch's hook for `pip install -e`. It links the two folders beside `pyir` into it.

Python finds them without that, but mypy and editors go by the folders.
"""

from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class LinkPackages(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":
            return
        for name in ("dialects_td", "lowering"):
            link = Path(self.root, "pyir", name)
            link.unlink(missing_ok=True)
            link.symlink_to(Path("..", name), target_is_directory=True)
