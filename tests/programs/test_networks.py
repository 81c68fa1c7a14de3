"""Small networks of Paddle's own layers, with a dynamic batch and size, against eager mode."""

import numpy as np
import pytest
from support import normal
from support.networks import check_network
from support.oracle import paddle

nn, models = paddle.nn, paddle.vision.models
IMAGES = [[normal(*shape, dtype=np.float32)] for shape in [(3, 3, 24, 20), (1, 3, 17, 31)]]


@pytest.fixture(autouse=True)
def seeded():
    paddle.seed(0)


def resnet():
    def shortcut(inputs, outputs, stride):
        return nn.Sequential(nn.Conv2D(inputs, outputs, 1, stride), nn.BatchNorm2D(outputs))

    return nn.Sequential(
        nn.Conv2D(3, 8, 7, 2, 3, bias_attr=False),
        nn.BatchNorm2D(8),
        nn.ReLU(),
        nn.MaxPool2D(3, 2, 1),
        models.resnet.BasicBlock(8, 8),
        models.resnet.BottleneckBlock(8, 4, 2, shortcut(8, 16, 2)),
        nn.AdaptiveAvgPool2D(1),
        nn.Flatten(),
        nn.Linear(16, 5),
    )


def mobilenet_v3():
    block = models.mobilenetv3.InvertedResidualConfig
    blocks = [block(8, 3, 16, 8, False, "relu", 2), block(8, 5, 24, 8, True, "hardswish", 1)]
    return models.mobilenetv3.MobileNetV3(blocks, last_channel=16, num_classes=5)


@pytest.mark.parametrize("make", [resnet, mobilenet_v3])
def test_gradients_of_an_image_classifier(make, tmp_path):
    check_network(make(), [[None, 3, None, None]], IMAGES, tmp_path, with_gradients=True)


class Tagger(nn.Layer):
    def __init__(self):
        super().__init__()
        self.words, self.places = nn.Embedding(11, 8), nn.Embedding(16, 8)
        self.encoder = nn.TransformerEncoderLayer(8, 2, 16, activation="gelu")
        self.head = nn.Linear(8, 3)

    def forward(self, words):
        x = self.words(words) + self.places(paddle.arange(paddle.shape(words)[1]))
        return self.head(self.encoder(x, (words != 0).unsqueeze([1, 2])))


def test_gradients_of_a_transformer(tmp_path):
    runs = [[np.arange(1, 22).reshape(3, 7) % 11], [np.array([[4, 9, 4, 0]])]]
    check_network(Tagger(), [[None, None]], runs, tmp_path, with_gradients=True)


def test_transformer_with_a_causal_decoder(tmp_path):
    def run(batch, source, target):
        sequences = [normal(batch, n, 8, dtype=np.float32) for n in (source, target)]
        causal = np.triu(np.full((target, target), -np.inf, np.float32), 1)
        return [*sequences, normal(source, source) > -1, causal]

    shapes = [[None, None, 8]] * 2 + [[None, None]] * 2
    network = nn.Transformer(8, 2, 1, 1, 16, normalize_before=True)
    check_network(network, shapes, [run(2, 5, 3), run(1, 2, 6)], tmp_path)


class Recurrent(nn.Layer):
    def __init__(self, kind):
        super().__init__()
        self.layers = kind(3, 4, num_layers=2, direction="bidirect", dropout=0.5)

    def forward(self, x, lengths):
        return self.layers(x, sequence_length=lengths)


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_recurrent_layers(kind, tmp_path):
    runs = [
        [normal(len(lengths), max(lengths), 3, dtype=np.float32), np.int32(lengths)]
        for lengths in ([6, 2, 5], [1])
    ]
    check_network(Recurrent(kind), [[None, None, 3], [None]], runs, tmp_path)
