import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

C = paddle._C_ops
X, MATRIX = normal(4, 3, 5), normal(3, 5)
ROWS_OF_X = np.int64([2, -1, 0])


def assigned(x, key, value):
    """Eager Paddle gives garbage as the gradient of `value`, so NumPy says what goes where."""
    if not paddle.in_dynamic_mode():
        return paddle.static.setitem(x.clone(), key, value)
    value = value if paddle.is_tensor(value) else paddle.full([], value, x.dtype)
    key = tuple(k.numpy() if paddle.is_tensor(k) else k for k in np.index_exp[key])
    source = np.arange(x.numpy().size).reshape(x.shape)
    source[key] = source.size + np.arange(value.numpy().size).reshape(value.shape)
    elements = paddle.concat([x.flatten(), value.flatten()])
    return elements.gather(paddle.to_tensor(source.ravel())).reshape(x.shape)


def slices(x, i):
    return [
        x[-1],
        x[1:, None, ..., -2],
        x[::-1, :, 4:0:-3],
        x[9:],
        x[i],
        x[i:, :, :i],
        paddle.crop(x, [2, -1, 2], [1, 1, 3]),
    ]


def stepped(x, start, end, step):
    values = C.strided_slice(x, [1], start, end, step)
    return values, C.set_value_with_tensor(x, values.flip(0), start, end, step, [1], [], [])


def stepped_by_python(x, start, end, step):
    columns = paddle.to_tensor(np.arange(x.shape[1])[start.item() : end.item() : step.item()])
    values = x.index_select(columns, 1)
    return values, x.index_add(columns, 1, values.flip(0) - values)


def slice_writes(x, value):
    return [
        assigned(x, np.s_[:, -1, ::2], 7.0),
        assigned(x, np.s_[None, 1, None], value),
        assigned(x, np.s_[::-2, :, ::-1], value),
    ]


def advanced_reads(x, i, mask):
    return x[i, :, i], x[1:, i, None], x[mask], x[x > 9]


def advanced_writes(x, i, mask, value):
    return [
        assigned(x, np.s_[i, 1:, i], value[:2].expand([3, 2])),
        assigned(x, mask, value),
        assigned(x, x > 0, 0.0),
    ]


def gathers(x, i):
    return [
        paddle.gather(x, i, 1),
        paddle.gather(x, i[0], -1),
        paddle.gather(x, i.unsqueeze(1)),
        paddle.index_select(x, i, 2),
        paddle.gather_nd(x, paddle.stack([i, i], 1)),
        paddle.take_along_axis(x, i.reshape([2, 1, -1]), 2, broadcast=False),
        paddle.index_sample(x[:, 0], i.tile([4, 1])),
        paddle.nn.functional.embedding(i, x[0], padding_idx=2),
        paddle.multiplex([x[0], x[1], x[2]], i[:3].unsqueeze(1).astype("int32")),
    ]


def scatters(x, i, updates):
    return [
        paddle.scatter(x, i[:2], updates[:2]),
        paddle.scatter(x, i, updates, overwrite=False),
        paddle.scatter_nd_add(x, i.unsqueeze(1), updates),
        paddle.index_put(x, [i], updates, accumulate=True),
        paddle.index_add(x.T, i, 1, updates.T),
    ]


def puts(x, i, values):
    """Paddle lets an element that is left out share a tie, so those are moved off the ties."""
    return [
        *(C.put_along_axis(x, i, values, 1, name, True) for name in ("assign", "add", "amax")),
        *(C.put_along_axis(x + 9, i, values, 1, name, False) for name in ("mean", "mul", "amin")),
    ]


def selections(x):
    return paddle.nonzero(x), x.masked_select(x[0] > 0)


REPEATED, TARGETS = np.int64([2, 0, 2, 1]), np.int64([[0, 3, 0, 0], [4, 1, 1, 2]])
TIES = np.float64([[2, 1, 2, -2], [1, 3, 3, -1]]), np.float64([[2, 0, 0, 1, 5]] * 3)

ROWS = [
    row("slices", slices, X, np.int64(-2)),
    row(
        "a negative step at run time",
        stepped,
        MATRIX,
        *(dynamic(np.int64([bound])) for bound in (-1, -99, -2)),
        reference=stepped_by_python,
    ),
    row("slice writes", slice_writes, X, normal(5)),
    row("advanced reads", advanced_reads, dynamic(X, 2), ROWS_OF_X, dynamic(X[..., 0] > 0)),
    row(
        "advanced writes",
        advanced_writes,
        dynamic(X, 2),
        ROWS_OF_X,
        dynamic(X[..., 0] > 0),
        normal(5),
    ),
    row("gathers", gathers, dynamic(X, 0, 2), REPEATED),
    row("scatters", scatters, MATRIX, REPEATED, normal(4, 5)),
    row("put_along_axis", puts, TIES[1], dynamic(TARGETS), dynamic(TIES[0])),
    row(
        "put_along_axis of integers",
        lambda x, i: C.put_along_axis(x, i, i - 3, 1, "mean", True),
        np.int64(MATRIX * 9),
        TARGETS,
    ),
    row("selections", selections, np.round(X)),
]
