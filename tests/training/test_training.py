"""Training steps, against eager Paddle's optimizers."""

import numpy as np
import pytest
from support import assert_close, normal
from support.oracle import paddle
from support.recorded import Case

import pyir
from pyir import f32, f64, i64, pd

nn, optimizers = paddle.nn, paddle.optimizer


def saved_in_training_mode(layer, spec, folder):
    """`paddle.jit.save` would call `eval`, and then set every `is_test`."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(nn.Layer, "eval", lambda _: None)
        patch.setattr(paddle.static.pir_io, "_inference_optimize", lambda *_, **__: None)
        paddle.jit.save(layer, str(folder / "model"), [paddle.static.InputSpec(*spec)])
    return pyir.load(folder)


def classifier_loss(model):
    def loss(x, labels):
        (logits,) = model(x)
        return pd.cross_entropy_with_softmax(logits, labels)[1].mean(), logits

    return pyir.trace(loss, model.signature.inputs[0], i64[None, 1])


def follow(layer, optimizer, step, batches, tolerance, after=lambda: None):
    losses = []
    for x, labels in batches:
        loss = nn.functional.cross_entropy(layer(paddle.to_tensor(x)), paddle.to_tensor(labels))
        loss.backward()
        optimizer.step()
        optimizer.clear_grad(set_to_zero=False)
        losses.append((step(x, labels)[0], loss.numpy()))
        after()
    assert_close(*zip(*losses, strict=True), "the losses", tolerance)
    state = step.state()
    for weight in layer.parameters():
        found = state.get(weight.name)
        if found is not None or not weight.stop_gradient:
            assert_close(found, weight.numpy(), weight.name, 10 * tolerance, normwise=True)
    return [loss for _, loss in losses]


def images(count):
    for n in range(count):
        x = normal(5 + n % 3, 2, 6, 6, seed=n % 4, dtype=np.float32)
        yield x, x[:, :, 2, 2].argmax(1, keepdims=True)


def test_a_convolutional_network_follows_paddle_for_50_steps(tmp_path):
    paddle.seed(0)
    layer = nn.Sequential(
        nn.Conv2D(2, 4, 3, bias_attr=False),
        nn.BatchNorm2D(4),
        nn.Tanh(),
        nn.Flatten(),
        nn.Linear(64, 2),
    )
    layer[4].bias.stop_gradient = True
    model = saved_in_training_mode(layer, ([None, 2, 6, 6], "float32"), tmp_path)
    decays = lambda name: "w_0" in name  # noqa: E731
    ours = pyir.AdamW(0.01, weight_decay=0.1, decays=decays)
    theirs = optimizers.AdamW(
        0.01, parameters=layer.parameters(), weight_decay=0.1, apply_decay_param_fun=decays
    )
    step = pyir.compile(pyir.training_step(classifier_loss(model), ours))
    losses = follow(layer, theirs, step, images(50), 1e-4)
    assert losses[-1] < losses[0] / 3
    state = step.state()
    assert {layer[1]._mean.name, layer[1]._variance.name} <= state.keys()
    assert layer[4].bias.name not in state

    with pytest.raises(pyir.ExecutionError, match=r"cross_entropy.*out of range"):
        step(next(images(1))[0], np.full((5, 1), 7))
    assert all((step.state()[name] == value).all() for name, value in state.items())


@pytest.mark.parametrize("kind", ["SGD", "Momentum"])
def test_schedules_clipping_and_decay(kind, tmp_path):
    layer = nn.Sequential(nn.Flatten(), nn.Linear(72, 2))
    model = saved_in_training_mode(layer, ([None, 2, 6, 6], "float32"), tmp_path)
    options = {"weight_decay": 0.05} | ({"use_nesterov": True} if kind == "Momentum" else {})
    schedule = optimizers.lr.InverseTimeDecay(0.2, 0.5)
    theirs = getattr(optimizers, kind)(
        schedule, parameters=layer.parameters(), grad_clip=nn.ClipGradByGlobalNorm(2.0), **options
    )
    ours = getattr(pyir, kind)(lambda n: 0.2 / (1 + 0.5 * n), clip_norm=2.0, **options)
    step = pyir.compile(pyir.training_step(classifier_loss(model), ours))
    follow(layer, theirs, step, images(12), 1e-5, schedule.step)


def sparse_model(folder):
    layer = nn.Sequential(nn.Embedding(50, 3, sparse=True), nn.Flatten(), nn.Linear(12, 2))
    return layer, saved_in_training_mode(layer, ([None, 4], "int64"), folder)


def test_sparse_gradients_sum_the_mentions_of_a_row(tmp_path):
    """Each batch has the same rows, so Paddle's dense Adam is the reference."""
    layer, model = sparse_model(tmp_path)
    layer[0]._sparse = False
    clip = nn.ClipGradByGlobalNorm(0.3)
    theirs = optimizers.Adam(0.05, parameters=layer.parameters(), grad_clip=clip)
    ours = pyir.AdamW(0.05, weight_decay=0, clip_norm=0.3)
    step = pyir.compile(pyir.training_step(classifier_loss(model), ours))
    random, ids = np.random.default_rng(0), np.arange(12) % 5 * 9
    batches = [(random.permutation(ids).reshape(3, 4), np.array([[0], [1], [1]])) for _ in range(9)]
    follow(layer, theirs, step, batches, 1e-5)


def test_a_sparse_step_neither_copies_nor_decays_the_other_rows(tmp_path):
    layer, model = sparse_model(tmp_path)
    name = layer[0].weight.name
    step = pyir.training_step(classifier_loss(model), pyir.Momentum(0.1, weight_decay=0.5), name)
    function = pyir.compile(step)
    function([[1, 1, 2, 7]], [[0]])
    changed = (function.state()[name] != model.parameters[name]).any(axis=1)
    assert list(np.flatnonzero(changed)) == [1, 2, 7]
    main = (
        str(pyir.run_passes(step, "to-hal")).partition("func.func @call")[2].split("func.func")[0]
    )
    assert "command_buffer.dispatch" in main
    assert "@pyir.copy" not in main


def least_squares():
    w = normal(8, 8)
    return pyir.trace(lambda x: {"loss": ((x @ w - 1) ** 2).sum(), "more": x @ w}, f64[8]), w


def test_the_learning_rate_as_an_input_and_other_outputs_without_gradient():
    (program, w), x = least_squares(), normal(8)
    step = pyir.compile(pyir.training_step(program, pyir.SGD(None), "constant_0"))
    assert_close(step(x, learning_rate=0.25)[1], x @ w)
    assert_close(step.state()["constant_0"], w - 0.25 * np.outer(x, 2 * (x @ w - 1)))


def test_training_resumes_from_a_checkpoint():
    (program, _), x = least_squares(), normal(8)
    step = pyir.compile(pyir.training_step(program, pyir.AdamW(0.1), "constant_0"))
    step(x), step(x)
    program.parameters.update(step.state())
    resumed = pyir.compile(pyir.training_step(program, pyir.AdamW(0.1), "constant_0"))
    assert [resumed(x)[0] for _ in range(3)] == [step(x)[0] for _ in range(3)]


def test_dropout_draws_a_new_mask_each_step_and_trains_only_what_it_kept(tmp_path):
    layer = nn.Sequential(nn.Linear(1, 400), nn.Dropout(0.25))
    model = saved_in_training_mode(layer, ([1, 1], "float32"), tmp_path)
    name = layer[0].bias.name
    loss = pyir.trace(lambda x: ((y := model(x)[0]).sum(), y), f32[1, 1])
    step, before, masks = pyir.compile(pyir.training_step(loss, pyir.SGD(0.75)), seed=0), 0, []
    for _ in range(2):
        masks.append(step([[1.0]])[1][0] != 0)
        assert_close(before - step.state()[name], masks[-1].astype(np.float32))
        before = step.state()[name]
    assert 250 < masks[0].sum() < 350
    assert (masks[0] != masks[1]).any()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda p: pyir.training_step(p, pyir.SGD()), "no trainable parameter"),
        (lambda p: pyir.training_step(p, pyir.SGD(), "x"), "'x', which is not a parameter"),
        (lambda p: pyir.training_step(p, "adam"), "must be pyir's SGD"),
        (lambda p: pyir.AdamW(beta2=1), "beta2 must be 0 or more and below 1"),
        (lambda p: pyir.SGD(-1), "learning_rate must be 0 or more"),
        (lambda _: pyir.training_step(Case("dense_mlp").program, pyir.SGD()), "must be the loss"),
        (
            lambda p: pyir.training_step(
                pyir.trace(lambda x: (x.sum(), p(x)[0]), f64[8]), pyir.SGD(), "constant_0"
            ),
            "no gradient reaches it",
        ),
    ],
)
def test_mistakes(build, message):
    with pytest.raises(pyir.Error, match=message):
        build(least_squares()[0])
