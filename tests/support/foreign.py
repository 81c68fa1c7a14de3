"""Runs what pyir wrote with other tools. Nothing here imports pyir.

As a script, `foreign.py FILE ARGUMENTS RESULTS` runs a `.json` file with Paddle, or a
`.vmfb` file with IREE's runtime. The other two are pickles, with a list of arrays for each call.
"""

import json
import pickle
import sys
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


if __name__ == "__main__":
    file, arguments, results = map(Path, sys.argv[1:])
    function = (load_with_paddle if file.suffix == ".json" else load_with_iree)(file)
    calls = pickle.loads(arguments.read_bytes())
    results.write_bytes(pickle.dumps([function(*call) for call in calls]))
    assert "pyir" not in sys.modules
