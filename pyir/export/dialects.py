"""The definitions of the dialects, for tools that do not run Python."""

import os
from pathlib import Path

import pyir.dialects_td.ops  # noqa: F401
from pyir import files
from pyir.errors import Error
from pyir.export.constraints import ops_by_dialect
from pyir.export.irdl import irdl
from pyir.export.tablegen import camel_case, tablegen


def export_dialects(folder: str | os.PathLike[str]) -> list[Path]:
    """Write `pd.irdl.mlir`, and a `.td` file for each dialect. Return their paths."""
    texts = {"pd.irdl.mlir": irdl()}
    for namespace, ops in ops_by_dialect().items():
        texts[f"{camel_case(namespace)}Ops.td"] = tablegen(namespace, ops)
    try:
        Path(folder).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Error(f"{folder}: cannot make the folder: {error.strerror}") from None
    contents = {Path(folder, name): text.encode() for name, text in texts.items()}
    files.save_together(contents)
    return list(contents)
