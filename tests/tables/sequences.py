import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}
STEPS, BATCH, FEATURES, HIDDEN = 5, 3, 2, 4
LENGTHS = np.array([5, 1, 3])


def rnn(mode, layers=1, directions=1, lengths=None, dropout=0.0, is_test=False, **options):
    states, width = 1 + (mode == "LSTM"), GATES[mode] * HIDDEN
    shapes = []
    for layer in range(layers):
        columns = HIDDEN * directions if layer else FEATURES
        shapes += [(width, columns), (width, HIDDEN)] * directions
    shapes += [(width,)] * len(shapes)
    weights = [dynamic(normal(*shape, seed=i) / 2) for i, shape in enumerate(shapes)]
    initial = [
        dynamic(normal(layers * directions, BATCH, HIDDEN, seed=i), 1) for i in range(states)
    ]

    def build(x, *rest):
        out, _, state = paddle._C_ops.rnn(
            x,
            list(rest[:states]),
            list(rest[states : states + len(weights)]),
            rest[-1] if len(rest) > states + len(weights) else None,
            paddle.zeros([1], "uint8"),
            *(dropout, directions == 2, FEATURES, HIDDEN, layers, mode, 0, is_test),
        )
        return [out, *state]

    def one_by_one(x, *rest):
        results = []
        for i, length in enumerate(lengths.tolist()):
            own = [state[:, i : i + 1] for state in rest[:states]]
            out, *state = build(x[:length, i : i + 1], *own, *rest[states:-1])
            results.append([paddle.nn.functional.pad(out, [0, STEPS - length, 0, 0, 0, 0]), *state])
        return [paddle.concat(parts, 1) for parts in zip(*results, strict=True)]

    name = f"{mode} of {layers}x{directions}, lengths {lengths}, dropout {dropout}"
    x = dynamic(normal(STEPS, BATCH, FEATURES), 0, 1)
    if lengths is None:
        return row(name, build, x, *initial, *weights, **options)
    # Paddle's gradient takes the initial state of a short sequence's reversed pass to be zero.
    reference = one_by_one if directions == 2 else None
    return row(name, build, x, *initial, *weights, lengths, reference=reference, **options)


def decode(*operands):
    return [paddle.text.viterbi_decode(*operands, has_ends) for has_ends in (True, False)]


ROWS = [
    rnn("LSTM", directions=2, lengths=LENGTHS.astype(np.int32)),
    rnn("GRU", lengths=LENGTHS.astype(np.int32)),
    rnn("RNN_TANH", layers=2, dropout=1.0),
    rnn("RNN_RELU"),
    rnn("GRU", layers=2, directions=2, dropout=0.5, is_test=True, has_gradient=False),
    row(
        "viterbi_decode with ties",
        decode,
        np.round(normal(4, 7, 5, dtype=np.float32) * 2),
        np.round(normal(5, 5, dtype=np.float32) * 2),
        np.array([6, 1, 0, 4]),
        has_gradient=False,
    ),
]
