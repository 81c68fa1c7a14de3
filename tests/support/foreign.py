"""Runs what pyir wrote with other tools. Nothing here imports pyir.

As a script, `foreign.py FILE ARGUMENTS.npz RESULTS.npz` runs a `.json` file with Paddle, or a
`.vmfb` file with IREE's runtime. The key `2.1` in either archive is value 1 of call 2.
"""

import json
import sys
from itertools import groupby
from pathlib import Path

import numpy as np


def load_with_paddle(path):
    import paddle

    ops = json.loads(path.read_text())["program"]["regions"][0]["blocks"][0]["ops"]
    data = (op for op in ops if op["#"] == "1.data")
    names = [entry["AT"]["D"] for op in data for entry in op["A"] if entry["N"] == "name"]
    executor, scope = paddle.static.Executor(paddle.CPUPlace()), paddle.static.Scope()
    with paddle.base.framework._dygraph_guard(None), paddle.static.scope_guard(scope):
        program, _, fetches = paddle.static.load_inference_model(str(path)[:-5], executor)

    def call(*arrays):
        with paddle.base.framework._dygraph_guard(None):
            feed = dict(zip(names, arrays, strict=True))
            return executor.run(program, feed=feed, fetch_list=fetches, scope=scope)

    return call


def load_with_iree(path):
    import iree.runtime

    module = iree.runtime.load_vm_flatbuffer(path.read_bytes(), driver="local-sync")

    def call(*arrays):
        results = module["main"](*arrays)
        return [np.array(x.to_host()) for x in (results if type(results) is tuple else [results])]

    return call


def pack(path, calls):
    np.savez(path, **{f"{n}.{i}": x for n, call in enumerate(calls) for i, x in enumerate(call)})


def unpack(path):
    archive = np.load(path)
    calls = groupby(archive, key=lambda key: key.split(".")[0])
    return [[archive[key] for key in keys] for _, keys in calls]


if __name__ == "__main__":
    file, arguments, results = map(Path, sys.argv[1:])
    function = (load_with_paddle if file.suffix == ".json" else load_with_iree)(file)
    pack(results, [function(*call) for call in unpack(arguments)])
    assert "pyir" not in sys.modules
