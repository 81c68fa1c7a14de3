"""Whole detectors, and what the table of detection ops cannot show."""

import numpy as np
import pytest
from support import DEVICE, assert_all_close, compiled, normal
from support.oracle import paddle

import pyir
from pyir import pd

ANCHORS, CLASSES = [10, 14, 23, 27, 37, 58], 4


class Detector(paddle.nn.Layer):
    """It has no biases, so every score of a blank image is 0.25, which is below the threshold."""

    def __init__(self):
        super().__init__()
        self.stem = paddle.nn.Conv2D(3, 8, 4, stride=4, bias_attr=False)
        self.head = paddle.nn.Conv2D(8, 3 * (5 + CLASSES), 2, stride=2, bias_attr=False)

    def forward(self, images, sizes):
        features = self.head(paddle.tanh(self.stem(images)))
        boxes, scores = paddle.vision.ops.yolo_box(features, sizes, ANCHORS, CLASSES, 0.1, 8)
        scores = scores.transpose([0, 2, 1])
        return paddle._C_ops.multiclass_nms3(boxes, scores, None, 0.4, 30, 25, 0.45, False, 1.0, -1)


def test_a_detector_agrees_with_paddle_when_an_image_is_blank(tmp_path):
    paddle.seed(0)
    detector, spec = Detector(), paddle.static.InputSpec
    images = normal(3, 3, 48, 64, dtype=np.float32)
    images[1] = 0
    sizes = np.int32([[48, 64], [96, 128], [100, 70]])
    batches = [(images, sizes), (images[1:2], sizes[1:2]), (images[2:, :, :24].copy(), sizes[2:])]
    expected = [[y.numpy() for y in detector(*map(paddle.to_tensor, x))] for x in batches]
    assert expected[0][2].tolist() == [25, 0, 25]

    specs = [spec([None, 3, None, None]), spec([None, 2], "int32")]
    saved = paddle.jit.to_static(detector, input_spec=specs, full_graph=True)
    paddle.jit.save(saved, str(tmp_path / "model"))
    function = pyir.compile(pyir.load(tmp_path), DEVICE)
    for batch, results in zip(batches, expected, strict=True):
        assert_all_close(function(*batch), results)


def test_an_endless_region_is_an_error():
    x = normal(1, 1, 4, 4)
    function = compiled(pd.roi_align, x, np.zeros((1, 4)), device=DEVICE)
    with pytest.raises(pyir.Error, match="too large, or is not finite"):
        function(x, np.array([[0, 0, np.inf, 2]]))


@pytest.mark.parametrize(
    ("boxes", "scores", "message"),
    [((1, 5, 6), (1, 2, 5), "the corners of each"), ((5, 2, 4), (5, 2), "need rois_num")],
)
def test_refusals_name_their_cause(boxes, scores, message):
    def suppress(boxes, scores):
        return pd.multiclass_nms3(boxes, scores, None, 0.1, -1, -1)

    with pytest.raises(pyir.Error, match=message):
        pyir.trace(suppress, np.zeros(boxes), np.zeros(scores))
