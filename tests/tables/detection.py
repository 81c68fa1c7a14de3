import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

from pyir import pd

ops, kernels = paddle.vision.ops, paddle._C_ops
F32 = np.float32


def uniform(*shape, dtype=F32, seed=0):
    return np.random.default_rng([seed, *shape]).random(shape).astype(dtype)


def boxes(*shape, side=20, dtype=F32):
    corner = uniform(*shape, 2, dtype=dtype) * side / 2
    size = (uniform(*shape, 2, dtype=dtype, seed=1) + 0.5) * side / 3
    return np.concatenate([corner, corner + size], -1)


def multiclass(threshold=0.3, top_k=-1, keep=-1, iou=0.3, normalized=True, eta=1.0, background=0):
    settings = (threshold, top_k, keep, iou, normalized, eta, background)
    return lambda x, scores, counts=None: kernels.multiclass_nms3(x, scores, counts, *settings)


def matrix(top_k, keep, **options):
    return lambda x, scores: ops.matrix_nms(
        x, scores, 0.3, 0.25, top_k, keep, return_index=True, **options
    )


def proposals(**options):
    return lambda *inputs: ops.generate_proposals(*inputs, return_rois_num=True, **options)


def code(priors, variances, targets, offsets):
    listed = [0.125, 0.25, 0.5, 2.0]
    turned = offsets.transpose([1, 0, 2])
    return [
        ops.box_coder(priors, variances, targets),
        ops.box_coder(priors, listed, targets, box_normalized=False),
        ops.box_coder(priors, variances, turned, "decode_center_size", False, axis=1),
        ops.box_coder(priors, listed, offsets, "decode_center_size"),
        kernels.box_coder(priors, None, offsets, "decode_center_size", True, 0, []),
    ]


def clipped(x, info):
    last = np.round(info.numpy()[:, 1::-1] / info.numpy()[:, 2:]) - 1
    whole = np.clip(x.numpy(), 0, np.tile(last, 2)[:, None])
    return whole, whole[0]


def deform(**options):
    return lambda x, offset, weight, mask=None: ops.deform_conv2d(
        x, offset, weight, mask=mask, **options
    )


def stars(*shape, corners):
    """Simple polygons, most of which are not convex. Half go round the other way."""
    turns = np.sign(normal(*shape, 1)) * 2j * np.pi * np.arange(corners) / corners
    points = np.exp(turns) * (uniform(*shape, corners) * 3 + 2)
    points += (uniform(*shape, 2, seed=1) * 12).view(np.complex64)
    return points.astype(np.complex64).view(F32)


def yolo_loss(mask, **options):
    def loss(x, box, label, score=None):
        score = None if score is None else score.detach()
        anchors = [4, 6, 10, 8, 14, 20]
        return ops.yolo_loss(x, box.detach(), label, anchors, mask, 3, 0.3, 8, score, **options)

    return loss


def forward(name, build, *inputs, **options):
    return row(name, build, *inputs, has_gradient=False, **options)


SCORES = uniform(3, 4, 30) * F32([1, 0, 1])[:, None, None]
TIED = np.round(uniform(3, 4, 30, dtype=np.float64) * 8) / 8
TIED[0, 1, :3] = np.nan, np.inf, -np.inf
FLAT = F32([[1, 1, 1, 1], [1, 1, 1, 1], [5, 5, 2, 2]])
IMAGE_SIZES = np.int32([[96, 130], [50, 40]])
PROPOSAL_INPUTS = (
    uniform(3, 2, 4, 5),
    normal(3, 8, 4, 5, dtype=F32) * F32([0.5, 0.5, 9])[:, None, None, None],
    F32([[20, 24], [2, 2], [16, 12]]),
    boxes(4, 5, 2),
    uniform(4, 5, 2, 4),
)
REGIONS = np.concatenate([boxes(4, dtype=np.float64), [[-9, -5, 40, 30], [50, 50, 60, 60]]])
REGION_INPUTS = normal(3, 2, 8, 9), dynamic(REGIONS, 0), np.int32([2, 0, 4])
# No two share a cell, where Paddle would keep only the last one's gradient.
TRUE_BOXES = np.array(
    [
        [[0.1, 0.2, 0.12, 0.2], [0.6, 0.4, 0.3, 0.26], [0, 0, 0, 0]],
        [[0.9, 0.55, 0.5, 0.6], [0.3, 0.8, 0.45, 0.7], [0.4, 0.1, 0.1, 0.15]],
    ]
)
YOLO_INPUTS = (
    dynamic(normal(2, 16, 4, 4), 0, 2, 3),
    dynamic(TRUE_BOXES, 0, 1),
    np.int32([[0, 2, 0], [1, 1, 2]]),
)

ROWS = [
    forward(
        "multiclass_nms3 with ties, pixels and a falling threshold",
        multiclass(0.25, 12, -1, 0.8, False, 0.8, -1),
        boxes(3, 30, dtype=np.float64),
        TIED,
    ),
    forward(
        "multiclass_nms3 with a box for each class",
        multiclass(top_k=8, keep=7, background=2),
        boxes(25, 3),
        uniform(25, 3),
        np.int32([15, 0, 10]),
    ),
    forward("matrix_nms", matrix(10, 12), boxes(3, 30), SCORES),
    forward(
        "matrix_nms with a Gaussian",
        matrix(-1, -1, use_gaussian=True, gaussian_sigma=3, background_label=-1, normalized=False),
        boxes(3, 30),
        SCORES,
    ),
    forward("nms", lambda x: ops.nms(x, 0.4), dynamic(np.concatenate([boxes(40), FLAT]), 0)),
    forward(
        "generate_proposals",
        proposals(pre_nms_top_n=25, post_nms_top_n=6, min_size=3.0, pixel_offset=True),
        *PROPOSAL_INPUTS,
    ),
    forward(
        "generate_proposals without suppression",
        proposals(pre_nms_top_n=0, post_nms_top_n=2, nms_thresh=0.0),
        *PROPOSAL_INPUTS,
    ),
    forward(
        "box_coder",
        code,
        *(dynamic(x, 0) for x in (boxes(5), uniform(5, 4) + 0.5, boxes(3))),
        dynamic(normal(3, 5, 4, dtype=F32), 0, 1),
    ),
    forward(
        "box_clip",
        lambda x, info: [pd.box_clip(x, info), pd.box_clip(x[0], info[:1])],
        boxes(2, 5) - 3,
        F32([[10, 13, 1.5], [4, 3, 0.5]]),
        reference=clipped,
        is_traced=True,
    ),
    forward(
        "yolo_box",
        lambda x, aware, sizes: [
            ops.yolo_box(x, sizes, [10, 13, 46, 30], 3, 0.4, 16),
            ops.yolo_box(aware, sizes, [10, 13, 46, 30], 3, 0.4, 8, False, None, 1.2, True, 0.3),
        ],
        dynamic(normal(2, 16, 3, 4, dtype=F32), 0, 2, 3),
        dynamic(normal(2, 18, 3, 4), 0, 2, 3),
        dynamic(IMAGE_SIZES, 0),
    ),
    row(
        "roi_align",
        lambda *x: [ops.roi_align(*x, (2, 3), 0.5), ops.roi_align(*x, 2, 0.25, 2, aligned=False)],
        *REGION_INPUTS,
        tolerance=1e-6,
    ),
    row("roi_pool", lambda *x: ops.roi_pool(*x, (2, 3), 0.5), *REGION_INPUTS),
    forward(
        "roi_align and roi_pool of no boxes",
        lambda *x: [ops.roi_align(*x, 2), ops.roi_pool(*x, 2)],
        normal(1, 2, 4, 4, dtype=F32),
        dynamic(np.zeros((0, 4), F32), 0),
        np.int32([0]),
    ),
    row(
        "deformable_conv",
        deform(padding=1),
        normal(2, 3, 5, 6, dtype=F32),
        normal(2, 18, 5, 6, dtype=F32) * 2,
        dynamic(normal(4, 3, 3, 3, dtype=F32)),
        normwise=True,
    ),
    row(
        "deformable_conv with a mask and groups",
        deform(stride=(2, 1), padding=(1, 0), dilation=(1, 2), deformable_groups=3, groups=2),
        normal(2, 6, 5, 6),
        normal(2, 36, 3, 4),
        dynamic(normal(6, 3, 3, 2)),
        normal(2, 18, 3, 4),
    ),
    forward(
        "multiclass_nms3 of polygons",
        multiclass(iou=0.2),
        dynamic(stars(3, 30, corners=8), 0, 1),
        SCORES,
    ),
    row(
        "psroi_pool",
        lambda x, *regions: ops.psroi_pool(x, *regions, (2, 3), 0.5),
        dynamic(normal(3, 12, 8, 9), 0, 2, 3),
        *REGION_INPUTS[1:],
    ),
    forward("yolo_loss", yolo_loss([0, 1], use_label_smooth=False), *YOLO_INPUTS),
    row(
        "yolo_loss with scores",
        yolo_loss([2, 0], scale_x_y=1.25),
        *YOLO_INPUTS,
        uniform(2, 3, dtype=np.float64),
    ),
]
