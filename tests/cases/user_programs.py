"""Programs with control flow, written as Paddle's users write them. Record them with record.py."""

import paddle
import paddle.nn.functional as F
from paddle import nn
from record import case, f32, f64, i64


@case(
    f32(None, None, 3),
    i64(None),
    runs=lambda g: [(g.normal(2, 4, 3), [4, 2]), (g.normal(1, 1, 3), [1])],
)
class UserMaskedLstm(nn.Layer):
    def __init__(self):
        super().__init__()
        self.cell = nn.LSTMCell(3, 5)

    def forward(self, x, lengths):
        h = c = paddle.zeros([x.shape[0], 5])
        for t in range(x.shape[1]):
            _, (new_h, new_c) = self.cell(x[:, t], (h, c))
            alive = (lengths > t).astype("float32").unsqueeze(1)
            h, c = alive * new_h + (1 - alive) * h, alive * new_c + (1 - alive) * c
        return h, c


@case(f64(4, 4), f64(4), runs=lambda g: [(g.normal(4, 4), g.normal(4)) for _ in range(2)])
def user_conjugate_gradient(root, b):
    a = root @ root.T + 3 * paddle.ones([4, 4], "float64").tril().triu()
    x, r, p = paddle.zeros_like(b), b, b
    while (r * r).sum() > 1e-6:
        ap = a @ p
        alpha = (r * r).sum() / (p * ap).sum()
        new_r = r - alpha * ap
        x, p, r = x + alpha * p, new_r + (new_r * new_r).sum() / (r * r).sum() * p, new_r
    return x


@case(f64(3, 3), runs=lambda g: [(g.positive(3, 3),) for _ in range(2)])
def user_power_iteration(a):
    v = paddle.ones([3], "float64")
    change = paddle.ones([], "float64")
    while change > 1e-5:
        w = a @ v
        w = w / paddle.linalg.norm(w)
        change, v = (w - v).abs().max(), w
    return v, v @ a @ v


@case(f64(), runs=lambda g: [(2.0,), (7.5,)])
def user_bisection(target):
    low, high = paddle.zeros_like(target), target + 1
    while high - low > 0.015625:
        middle = (low + high) / 2
        if middle * middle * middle < target:
            low = middle
        else:
            high = middle
    return low + high


@case(f64(2), runs=lambda g: [([1.5, -0.5],), ([0.25, 2.0],)])
def user_backtracking_descent(x):
    def loss(x):
        return (x * x * x * x).sum() + x[0] * x[1]

    rounds = paddle.zeros([], "int64")
    while rounds < 3:
        slope = 4 * x * x * x + x.flip(0)
        step = paddle.ones([], "float64")
        while loss(x - step * slope) > loss(x) - 0.25 * step * (slope * slope).sum():
            step = step * 0.5
        x = x - step * slope
        rounds += 1
    return x


@case(f32(None, 3), f32(3, 3), runs=lambda g: [(g.normal(n, 3), g.normal(3, 3)) for n in (5, 1)])
def user_crf_partition(emissions, transitions):
    alpha = emissions[0]
    for t in range(1, emissions.shape[0]):
        alpha = paddle.logsumexp(alpha.unsqueeze(1) + transitions, axis=0) + emissions[t]
    return paddle.logsumexp(alpha)


@case(f32(None, 3), f32(3, 3), runs=lambda g: [(g.normal(n, 3), g.normal(3, 3)) for n in (5, 2)])
def user_viterbi(emissions, transitions):
    score, pointers = emissions[0], []
    for t in range(1, emissions.shape[0]):
        candidates = score.unsqueeze(1) + transitions
        pointers.append(candidates.argmax(0))
        score = candidates.max(0) + emissions[t]
    return score.max(), paddle.stack(pointers)


@case(f32(None), f32(None), runs=lambda g: [(g.normal(n), g.normal(n)) for n in (6, 1)])
def user_discounted_returns(rewards, values):
    returns, running = paddle.zeros_like(rewards), paddle.zeros([])
    for t in range(rewards.shape[0] - 1, -1, -1):
        running = rewards[t] + 0.5 * running
        returns[t] = running
    return ((returns - values) ** 2).mean(), returns


@case(f32(None), f32(None), runs=lambda g: [(g.normal(3), g.normal(4)), (g.normal(1), g.normal(2))])
def user_soft_time_warping(a, b):
    table = paddle.full([a.shape[0] + 1, b.shape[0] + 1], 20.0)
    table[0, 0] = 0.0
    for i in range(a.shape[0]):
        for j in range(b.shape[0]):
            before = paddle.stack([table[i, j], table[i, j + 1], table[i + 1, j]])
            table[i + 1, j + 1] = (a[i] - b[j]) ** 2 - paddle.logsumexp(-before)
    return table[-1, -1]


@case(f32(None, 4), runs=lambda g: [(g.normal(n, 4),) for n in (2, 3)])
class UserAdaptiveDepth(nn.Layer):
    def __init__(self):
        super().__init__()
        self.step, self.halt, self.norm = nn.Linear(4, 4), nn.Linear(4, 1), nn.LayerNorm(4)

    def forward(self, x):
        budget, mixed = paddle.zeros([]), paddle.zeros_like(x)
        while budget < 1.5:
            x = self.norm(x + F.gelu(self.step(x)))
            share = F.sigmoid(self.halt(x)).mean()
            budget, mixed = budget + share, mixed + share * x
        return mixed, budget


@case(f32(1, 4), i64(), runs=lambda g: [(g.normal(1, 4), n) for n in (3, 0, 5)])
class UserKeyValueCache(nn.Layer):
    def __init__(self):
        super().__init__()
        self.project = nn.Linear(4, 12)

    def forward(self, token, steps):
        keys = values = token
        for _ in range(steps):
            query, key, value = self.project(token).chunk(3, axis=-1)
            keys, values = paddle.concat([keys, key]), paddle.concat([values, value])
            token = F.softmax(query @ keys.T / 2) @ values
        return token, keys


@case(f32(None, 3), runs=lambda g: [(g.normal(n, 3),) for n in (5, 1)])
class UserMixtureOfExperts(nn.Layer):
    def __init__(self):
        super().__init__()
        self.gate = nn.Linear(3, 3)
        self.experts = nn.LayerList(nn.Linear(3, 2) for _ in range(3))

    def forward(self, x):
        outputs = []
        for i in range(x.shape[0]):
            weights = F.softmax(self.gate(x[i]))
            best = weights.argmax()
            if best == 0:
                y = self.experts[0](x[i])
            elif best == 1:
                y = self.experts[1](x[i])
            else:
                y = self.experts[2](x[i])
            outputs.append(y * weights[best])
        return paddle.stack(outputs)


@case(
    f32(None, 2, None, None),
    i64(),
    runs=lambda g: [(g.normal(1, 2, 4, 5), 3), (g.normal(2, 2, 3, 3), 0)],
)
class UserRecurrentConvolution(nn.Layer):
    def __init__(self):
        super().__init__()
        self.conv = nn.Conv2D(2, 2, 3, padding=1)

    def forward(self, image, rounds):
        state = paddle.zeros_like(image)
        for _ in range(rounds):
            state = paddle.tanh(self.conv(state) + image)
        return state + image


@case(f32(1, 1, None, None), runs=lambda g: [(g.normal(1, 1, 8, 12),), (g.normal(1, 1, 1, 3),)])
def user_image_pyramid(image):
    energy = image.sum() * 0
    while image.shape[2] > 1:
        image = F.avg_pool2d(image, 2)
        energy = energy + (image * image).mean()
    return energy, image


@case(f64(None), i64(), runs=lambda g: [(g.normal(7), 5), (g.normal(3), 0)])
def user_heat_equation(start, steps):
    u = start.clone()
    for _ in range(steps):
        u[1:-1] = u[1:-1] + 0.25 * paddle.sigmoid(u[1:-1]) * (u[2:] - 2 * u[1:-1] + u[:-2])
    return u


@case(f64(), f64(), runs=lambda g: [(1.0, 0.75), (0.125, 0.5)])
def user_bouncing_ball(height, bounce):
    speed, path = paddle.zeros_like(height), [height]
    bounces = paddle.zeros([], "int64")
    while bounces < 2:
        speed = speed - 1.25
        height = height + speed * 0.125
        if height < 0:
            height, speed = -height * bounce, -speed * bounce
            bounces += 1
        path.append(height)
    return paddle.stack(path)


@case(f32(None), runs=lambda g: [(g.normal(n),) for n in (8, 1)])
def user_monotonic_stack(x):
    kept = [x[0]]
    for i in range(1, x.shape[0]):
        value = x[i]
        if value > kept[-1]:
            value = (value + kept[-1]) / 2
            kept.pop()
        kept.append(value)
    return paddle.stack(kept) ** 2


@case(i64(None), runs=lambda g: [(g.ints(0, 6, n),) for n in (5, 2)])
class UserTeacherForcing(nn.Layer):
    def __init__(self):
        super().__init__()
        self.embed, self.cell, self.head = nn.Embedding(6, 3), nn.GRUCell(3, 4), nn.Linear(4, 6)

    def forward(self, tokens):
        h, loss = paddle.zeros([1, 4]), paddle.zeros([])
        for t in range(tokens.shape[0] - 1):
            _, h = self.cell(self.embed(tokens[t].reshape([1])), h)
            loss += F.cross_entropy(self.head(h), tokens[t + 1].reshape([1]))
            if t % 2 == 1:
                h = h.detach()
        return loss


@case(f64(None), f64(2), runs=lambda g: [(3 * g.normal(n), g.positive(2)) for n in (7, 2)])
def user_kalman_filter(measurements, noise):
    mean, variance, surprise = measurements[0], noise[0], noise[0] * 0
    for measurement in measurements:
        variance = variance + noise[0]
        error = measurement - mean
        if error.abs() > 4:
            continue
        gain = variance / (variance + noise[1])
        surprise = surprise + error * error / (variance + noise[1])
        mean, variance = mean + gain * error, (1 - gain) * variance
    return mean, surprise


@case(f32(None, 2), f32(2, 2), runs=lambda g: [(g.normal(n, 2), g.normal(2, 2)) for n in (6, 3)])
def user_soft_k_means(points, centres):
    is_settled = paddle.zeros([], "bool")
    while not is_settled:
        weights = F.softmax(-4 * ((points.unsqueeze(1) - centres) ** 2).sum(-1))
        moved = weights.T @ points / weights.sum(0).unsqueeze(1)
        is_settled = (moved - centres).abs().max() < 0.015625
        centres = moved
    return centres


@case(f64(3, 3), i64(), runs=lambda g: [(g.normal(3, 3) / 2, n) for n in (5, 0, 8)])
def user_matrix_power(a, n):
    result = paddle.ones([3, 3], "float64").tril().triu()
    while n > 0:
        if n % 2 == 1:
            result = result @ a
        a, n = a @ a, n // 2
    return result


@case(f32(None, 3), runs=lambda g: [(g.normal(n, 3),) for n in (4, 1)])
def user_gram_schmidt(vectors):
    basis = paddle.zeros_like(vectors)
    for i in range(paddle.minimum(paddle.shape(vectors)[0], paddle.to_tensor(3))):
        v = vectors[i]
        for j in range(i):
            earlier = basis[j].clone()
            v = v - (v * earlier).sum() * earlier
        basis[i] = v / paddle.linalg.norm(v)
    return basis
