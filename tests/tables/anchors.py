import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row


def priors(**options):
    return lambda x, image: paddle.vision.ops.prior_box(x, image, [2.0, 4.0], **options)


def levels(boxes, counts):
    return paddle.vision.ops.distribute_fpn_proposals(boxes, 2, 5, 4, 224, True, counts)


FEATURES, IMAGE = normal(1, 2, 3, 4, dtype=np.float32), normal(1, 3, 18, 30, dtype=np.float32)
SIDES = np.array([[30, 50], [223, 223], [900, 700], [-5, 9], [111, 111], [300, 260], [8, 8]])
BOXES = np.concatenate([SIDES * 0 + 3, SIDES + 3], 1).astype(np.float32)

ROWS = [
    row("prior_box", priors(aspect_ratios=[2.0, 1.0, 0.5], flip=True), FEATURES, IMAGE),
    *(
        row(
            f"prior_box with max sizes, order {order}",
            priors(
                max_sizes=[5.0, 9.0],
                aspect_ratios=[3.0],
                clip=True,
                steps=[7.0, 5.0],
                offset=0.25,
                min_max_aspect_ratios_order=order,
            ),
            FEATURES,
            IMAGE,
        )
        for order in (False, True)
    ),
    row("distribute_fpn_proposals", levels, dynamic(BOXES, 0), np.int32([3, 0, 4])),
    row("distribute_fpn_proposals with empty levels", levels, dynamic(BOXES[:1], 0), np.int32([1])),
]
