"""Compare a member of each family in `paddle.vision.models` with Paddle's eager mode.

Each is saved with random weights and a dynamic batch, compiled once, and run at two batch sizes.
"""

import argparse
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support import normal
from support.networks import check_network
from support.oracle import paddle

# The shape of one image. It is small, unless the classifier fixes it.
FAMILIES = {
    "LeNet": (1, 28, 28),
    "alexnet": (3, 224, 224),
    "densenet121": (3, 64, 64),
    "googlenet": (3, 224, 224),
    "inception_v3": (3, 107, 107),
    "mobilenet_v1": (3, 64, 64),
    "mobilenet_v2": (3, 64, 64),
    "mobilenet_v3_small": (3, 64, 64),
    "resnet18": (3, 64, 64),
    "resnext50_32x4d": (3, 64, 64),
    "shufflenet_v2_x0_5": (3, 64, 64),
    "squeezenet1_1": (3, 64, 64),
    "vgg11": (3, 64, 64),
    "wide_resnet50_2": (3, 64, 64),
}
DIFFERENTIATED = ["resnet18", "mobilenet_v3_small"]


def check(name: str, with_gradients: bool) -> None:
    paddle.seed(0)
    network, image = getattr(paddle.vision.models, name)(), FAMILIES[name]
    runs = [[normal(batch, *image, dtype="float32")] for batch in (3, 1)]
    with tempfile.TemporaryDirectory() as folder:
        check_network(network, [[None, *image]], runs, Path(folder), with_gradients)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(FAMILIES)}")
    parser.add_argument(
        "--gradients",
        action="store_true",
        help=f"compare every parameter's gradient too; by default of {', '.join(DIFFERENTIATED)}",
    )
    options = parser.parse_args()
    if unknown := set(options.names) - FAMILIES.keys():
        parser.error(f"there is no family {min(unknown)}")
    names = options.names or (DIFFERENTIATED if options.gradients else list(FAMILIES))
    agreed = 0
    for name in names:
        try:
            check(name, options.gradients)
        except Exception as error:
            print(f"{name}: {type(error).__name__}: {error}", flush=True)
        else:
            agreed += 1
            print(f"{name}: agrees", flush=True)
    print(f"{agreed} of {len(names)} agree with Paddle")
    return int(agreed < len(names))


if __name__ == "__main__":
    sys.exit(main())
