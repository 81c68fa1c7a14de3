"""The programs under cases/, with what Paddle's eager mode gave. See cases/README.md."""

from dataclasses import dataclass

import numpy as np

import pyir
from support import CASES, assert_all_close

NAMES = sorted(path.parent.name for path in CASES.glob("*/run0.npz"))
# In these, terms cancel in float32 products or long sums.
NORMWISE = {
    *("array_append_stack", "array_greedy_decoder", "dense_causal_attention", "dense_conv_net"),
    *("dense_depthwise_squeeze_excite", "dense_embedding_layer_norm", "dense_interpolate"),
    *("dense_mlp", "dense_transformer_encoder", "dense_transposed_conv", "flow_for_shared_weights"),
    *("flow_gru_cell", "flow_nested_while", "flow_sinkhorn", "user_adaptive_depth"),
    *("user_gram_schmidt", "user_key_value_cache", "user_masked_lstm"),
    *("user_recurrent_convolution", "user_soft_k_means", "user_teacher_forcing"),
}


def _numbered(run, prefix):
    keys = [key for key in run if key.startswith(f"{prefix}.")]
    return sorted(keys, key=lambda key: int(key.rsplit(".", 1)[1]))


@dataclass
class Case:
    name: str

    def __post_init__(self):
        self.folder = CASES / self.name
        self.program = pyir.load(self.folder)
        self.runs = [dict(np.load(path)) for path in sorted(self.folder.glob("run*.npz"))]
        first = self.runs[0]
        self.inputs, self.outputs, self.seeds = (_numbered(first, x) for x in ("in", "out", "seed"))
        by_input = _numbered(first, "grad.in")
        self.wrt = {key: self.program.inputs[int(key.split(".")[2])] for key in by_input}
        self.wrt |= {key: key.split(".", 2)[2] for key in first if key.startswith("grad.param.")}

    def backward(self):
        return pyir.vjp(self.program, list(self.wrt.values()))

    def check_forward(self, function):
        self._check(function, self.inputs, self.outputs)

    def check_backward(self, function):
        self._check(function, self.inputs + self.seeds, self.outputs + list(self.wrt))

    def _check(self, function, takes, gives):
        for n, run in enumerate(self.runs):
            arguments = [run[key].copy() for key in takes]
            found, wanted = function(*arguments), [run[key] for key in gives]
            assert_all_close(found, wanted, f"run {n}", normwise=self.name in NORMWISE)
            for key, argument in zip(takes, arguments, strict=True):
                assert argument.tobytes() == run[key].tobytes(), f"run {n} changed {key}"
