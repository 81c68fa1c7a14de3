"""Batch inference with Ray Data. It needs the extra `ray`, and starts Ray on this machine."""

import os
import site
import tempfile
from pathlib import Path

import numpy as np

import pyir
from pyir import f32, pd

CENTRES = 5 * np.eye(16, dtype=np.float32)


def nearest(x: f32[None, 16]):
    return pd.argmin(((x[:, None] - CENTRES) ** 2).sum(2), 1)


class Classify:
    """Each worker gets the executable by pickle, with its code and weights."""

    def __init__(self, function: pyir.Executable) -> None:
        self.function = function

    def __call__(self, batch: dict) -> dict:
        return {"id": batch["id"], "label": self.function(batch["x"])[0]}


def sample(batch: dict) -> dict:
    ids = batch["id"]
    noise = np.random.default_rng(ids[0]).uniform(-1, 1, (len(ids), 16))
    return {"id": ids, "x": CENTRES[ids % 16] + noise.astype(np.float32)}


def keep_ray_on_this_machine(home: Path) -> None:
    """Leave this out on a cluster."""
    os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"  # Loopback only, on every system.
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Without this file in its home folder, Ray asks the clouds' metadata services where it is.
    (home / "ray_bootstrap_config.yaml").write_text("provider: {type: local}")
    os.environ |= {"PYTHONUSERBASE": site.getuserbase(), "HOME": str(home)}


# One thread each, since Ray runs a worker on each core.
function = pyir.compile(pyir.trace(nearest), threads=1)

with tempfile.TemporaryDirectory() as home:
    keep_ray_on_this_machine(Path(home))
    import ray  # It reads those settings as it is imported.

    ray.init("local", num_cpus=3, include_dashboard=False, object_store_memory=200 * 2**20)
    ray.data.DataContext.get_current().enable_progress_bars = False
    results = (
        ray.data.range(20_000, override_num_blocks=4)
        .map_batches(sample, batch_size=1000)
        .map_batches(
            Classify,
            fn_constructor_args=[function],
            compute=ray.data.ActorPoolStrategy(size=2),
            batch_size=1000,
        )
        .to_pandas()
    )
    ray.shutdown()

print(f"Two workers classified {len(results):,} points")
assert len(results) == 20_000
assert (results["label"].to_numpy(int) == results["id"].to_numpy(int) % 16).all()
