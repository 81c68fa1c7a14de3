"""The script that `legacy.translate` runs: from a `.pdmodel` on stdin to files in a folder."""

import json
import sys
from importlib import import_module
from pathlib import Path
from typing import Any


def main(folder: Path) -> None:
    paddle: Any = import_module("paddle")
    paddle.enable_static()
    old = paddle.static.deserialize_program(sys.stdin.buffer.read())
    old = paddle.base.framework.process_type_promotion(old)
    saved = sorted(filter(paddle.static.io.is_persistable, old.list_vars()), key=lambda x: x.name)
    name_of = paddle.base.data_feeder.convert_dtype
    weights = [(x.name, name_of(x.dtype).replace("uint16", "bfloat16"), x.shape) for x in saved]
    (folder / "weights.json").write_text(json.dumps(weights))
    with paddle.pir_utils.IrGuard():
        program = paddle.pir.translate_to_pir(old.desc)
        block = program.global_block()
        # Feeds are numbered, and may be listed in any order.
        feeds = [op for op in block.ops if op.name() == "pd_op.feed"]
        for feed in sorted(feeds, key=lambda op: -op.attrs()["col"]):
            if feed.id() != block.ops[0].id():
                feed.move_before(block.ops[0])
        paddle.base.core.serialize_pir_program(program, str(folder / "model.json"))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
