"""Random nests of `if`, `while`, arrays and in-place ops, each run in two ways by Paddle.

A program is a function of a machine. `Eager` runs it with Python's control flow and lists, on
values that are never changed. `Static` builds Paddle's graph, in which arrays, a matrix, a vector
and a counter are captured and written in place. Both follow the same seeded choices.

One more variable and one more array hold trial values, which are often NaN or infinite. A program
uses such a value only after it has found it finite, so its results and derivatives are finite.
"""

import random
from dataclasses import dataclass, field

import numpy as np

import pyir
from support.oracle import paddle, placeholder, save, static_graph
from support.trials import Trial

WIDTH, ROWS, VARIABLES, ARRAYS, LIMITS = 3, 4, 3, 2, 4
TRIAL, TRIALS = VARIABLES, ARRAYS
MOST_DEPTH = 3


@dataclass
class Coverage:
    nests_loops: bool = False
    takes_zero_trips: bool = False
    uses_arrays: bool = False
    rejects_a_trial: bool = False


def is_finite(x):
    return paddle.isfinite(x.sum())


class Eager:
    def __init__(self, x, matrix, limits):
        self.variables = [x[i % VARIABLES] for i in range(VARIABLES + 1)]
        self.arrays = [[x[i] * 1] for i in range(ARRAYS + 1)]
        self.matrix, self.cell, self.counter = matrix, x[0] * x[1], paddle.zeros([], "int64")
        self.limits, self.coverage, self.loops = limits, Coverage(), 0

    def branch(self, condition, first, second):
        (first if condition else second)()

    def loop(self, condition, body):
        i, self.loops = paddle.zeros([], "int64"), self.loops + 1
        self.coverage.nests_loops |= self.loops > 1
        while condition(i):
            body(i)
            i = i + 1
        self.coverage.takes_zero_trips |= int(i) == 0
        self.loops -= 1

    def accepts(self, trial):
        self.coverage.rejects_a_trial |= not is_finite(trial)
        return is_finite(trial)

    def length(self, a):
        self.coverage.uses_arrays = True
        return paddle.to_tensor(len(self.arrays[a]))

    def read(self, a, i):
        return self.arrays[a][int(i)]

    def write(self, a, i, x):
        self.arrays[a][int(i) : int(i) + 1] = [x]

    def pop(self, a):
        return self.arrays[a].pop()

    def stacked(self, a):
        return paddle.stack(self.arrays[a])

    def row(self, i):
        return (self.matrix * self._only(i)).sum(0)

    def set_row(self, i, x):
        self.matrix = self.matrix * (1 - self._only(i)) + x * self._only(i)

    def _only(self, i):
        return paddle.to_tensor(np.eye(ROWS)[:, int(i), None])

    def set_cell(self, x):
        self.cell = x

    def add_to_cell(self, x):
        self.cell = self.cell + x

    def count(self):
        self.counter = self.counter + 1


class Static:
    def __init__(self, x, matrix, limits):
        self.variables = [x[i % VARIABLES] for i in range(VARIABLES + 1)]
        self.arrays = [paddle.tensor.create_array("float64", [x[i] * 1]) for i in range(ARRAYS + 1)]
        self.matrix, self.cell = paddle.assign(matrix), x[0] * x[1]
        self.counter, self.limits = paddle.zeros([], "int64"), limits

    def _running(self, body, variables):
        self.variables = list(variables)
        body()
        return self.variables

    def branch(self, condition, first, second):
        before = self.variables
        branches = (lambda body=body: self._running(body, before) for body in (first, second))
        self.variables = list(paddle.static.nn.cond(condition, *branches))

    def loop(self, condition, body):
        def holds(i, *variables):
            self.variables = list(variables)
            return condition(i)

        def trip(i, *variables):
            return [i + 1, *self._running(lambda: body(i), variables)]

        inits = [paddle.zeros([], "int64"), *self.variables]
        _, *self.variables = paddle.static.nn.while_loop(holds, trip, inits)

    def accepts(self, trial):
        return is_finite(trial)

    def length(self, a):
        return paddle.tensor.array_length(self.arrays[a]).reshape([])

    def read(self, a, i):
        return paddle.tensor.array_read(self.arrays[a], i.reshape([1]))

    def write(self, a, i, x):
        paddle.tensor.array_write(x, i.reshape([1]), self.arrays[a])

    def pop(self, a):
        item = paddle._pir_ops.array_pop(self.arrays[a], -1)
        item.set_type(self.cell.type())  # Paddle gives every popped item the rank 0.
        return item

    def stacked(self, a):
        return paddle.tensor.manipulation.tensor_array_to_tensor(self.arrays[a], 0, True)[0]

    def row(self, i):
        return self.matrix[i]

    def set_row(self, i, x):
        paddle._pir_ops.set_value_with_tensor_(self.matrix, x, [i], [i + 1], [1], [0], [0], [])

    def set_cell(self, x):
        paddle.assign(x, self.cell)

    def add_to_cell(self, x):
        paddle._pir_ops.add_(self.cell, x)

    def count(self):
        paddle.increment(self.counter)


@dataclass
class Writer:
    """Each method makes a piece of a program: a function of the machine and the loop counters."""

    seed: int
    choices: random.Random = field(init=False)

    def program(self):
        self.choices = random.Random(self.seed)
        body = self.block(0, self.choices.randint(3, 5))

        def run(m):
            body(m, ())
            joined = [m.stacked(a) for a in range(ARRAYS)]
            variables = paddle.stack(m.variables[:TRIAL])
            return [variables, *joined, m.matrix * 1, m.cell * 1, m.counter + 0]

        return run

    def pick(self, *options):
        return self.choices.choice(options)

    def index(self):
        shift, uses_counter = self.choices.randrange(5), self.pick(True, False)
        return lambda m, loops: sum(loops, m.counter if uses_counter else m.limits[0]) + shift

    def atom(self):
        v, a, i = self.choices.randrange(VARIABLES), self.choices.randrange(ARRAYS), self.index()
        return self.pick(
            *[lambda m, loops: m.variables[v]] * 5,
            lambda m, loops: m.read(a, i(m, loops) % m.length(a)),
            lambda m, loops: m.stacked(a).sum(0) / m.length(a).astype("float64"),
            lambda m, loops: m.row(i(m, loops) % ROWS),
            lambda m, loops: m.cell * 0.5,
        )

    def expression(self):
        x, y = self.atom(), self.atom()
        combine = self.pick(
            lambda x, y: paddle.tanh(x * y + x),
            lambda x, y: paddle.sin(x) * paddle.cos(y) + 0.25,
            lambda x, y: 0.5 * (x - y),
            lambda x, y: paddle.tanh(x.sum() * y),
            lambda x, y: paddle.sin(x + y.detach()),
        )
        return lambda m, loops: combine(x(m, loops), y(m, loops))

    def bound(self):
        return self.choices.randrange(-8, 8) / 8 + 1 / 128

    def condition(self):
        x, i, bound = self.atom(), self.index(), self.bound()
        return self.pick(
            lambda m, loops: x(m, loops).sum() > bound, lambda m, loops: i(m, loops) % 2 == 0
        )

    def block(self, depth, count):
        statements = [self.statement(depth) for _ in range(count)]

        def run(m, loops):
            for statement in statements:
                statement(m, loops)

        return run

    def statement(self, depth):
        nested = [self.branch, self.loop, self.loop] if depth < MOST_DEPTH else []
        simple = [self.simple] * (2 + depth)
        return self.pick(*simple, self.propose, self.accept, *nested)(depth)

    def trial(self):
        x, y, bound = self.atom(), self.atom(), self.bound()
        combine = self.pick(
            lambda x, y: y * paddle.sqrt(x.sum() - bound),
            lambda x, y: x * y / (x.sum() > bound).astype("float64"),
        )
        return lambda m, loops: combine(x(m, loops), y(m, loops))

    def propose(self, depth):
        x, y, i = self.trial(), self.atom(), self.index()

        def assign(m, loops):
            m.variables[TRIAL] = x(m, loops)

        def refine(m, loops):
            m.variables[TRIAL] = paddle.sin(m.variables[TRIAL] * y(m, loops))

        return self.pick(
            assign,
            refine,
            lambda m, loops: m.write(TRIALS, m.length(TRIALS), x(m, loops)),
            lambda m, loops: m.write(TRIALS, i(m, loops) % m.length(TRIALS), x(m, loops)),
        )

    def accept(self, depth):
        v, i, limit = (
            self.choices.randrange(VARIABLES),
            self.index(),
            self.choices.randrange(LIMITS),
        )
        is_loop, source = (
            self.pick(False, False, True),
            self.pick(
                self.trial(),
                lambda m, loops: m.variables[TRIAL],
                lambda m, loops: m.read(TRIALS, i(m, loops) % m.length(TRIALS)),
            ),
        )

        def run(m, loops):
            is_accepted = m.accepts(trial := source(m, loops))

            def use(*_):
                m.variables[v] = paddle.tanh(m.variables[v] + trial)

            if is_loop:
                m.loop(lambda i: paddle.logical_and(is_accepted, i < m.limits[limit]), use)
            else:
                m.branch(is_accepted, use, lambda: None)

        return run

    def branch(self, depth):
        holds = self.condition()
        first, second = (self.block(depth + 1, self.choices.randint(n, 2)) for n in (1, 0))
        return lambda m, loops: m.branch(
            holds(m, loops), lambda: first(m, loops), lambda: second(m, loops)
        )

    def loop(self, depth):
        limit, body = (
            self.choices.randrange(LIMITS),
            self.block(depth + 1, self.choices.randint(1, 3)),
        )
        also = self.pick(None, None, self.condition())

        def run(m, loops):
            def holds(i):
                is_early = i < m.limits[limit]
                return paddle.logical_and(is_early, also(m, (*loops, i))) if also else is_early

            m.loop(holds, lambda i: body(m, (*loops, i)))

        return run

    def simple(self, depth):
        v, w = (self.choices.randrange(VARIABLES) for _ in range(2))
        a, i, x = self.choices.randrange(ARRAYS), self.index(), self.expression()

        def assign(m, loops):
            m.variables[v] = x(m, loops)

        def swap(m, loops):
            m.variables[v], m.variables[w] = m.variables[w], m.variables[v]

        def pop(m, loops):
            m.branch(m.length(a) > 1, lambda: m.variables.__setitem__(v, m.pop(a)), lambda: None)

        return self.pick(
            *[assign] * 4,
            swap,
            pop,
            lambda m, loops: m.write(a, m.length(a), x(m, loops)),
            lambda m, loops: m.write(a, i(m, loops) % m.length(a), x(m, loops)),
            lambda m, loops: m.set_row(i(m, loops) % ROWS, x(m, loops)),
            lambda m, loops: m.set_cell(x(m, loops)),
            lambda m, loops: m.add_to_cell(x(m, loops)),
            lambda m, loops: m.count(),
        )


def saved(program, path):
    with static_graph() as graph:
        x = placeholder("x", [VARIABLES, WIDTH], "float64")
        matrix = placeholder("matrix", [ROWS, WIDTH], "float64")
        return save(
            graph, program(Static(x, matrix, placeholder("limits", [LIMITS], "int64"))), path
        )


def gradients(outputs, seeds, inputs, is_last):
    # The last term makes every input reach the loss, with a second derivative of zero.
    loss = sum((y * paddle.to_tensor(seed)).sum() for y, seed in zip(outputs, seeds, strict=True))
    loss = loss + 0 * sum((x * x * x).sum() for x in inputs)
    return paddle.grad(loss, inputs, create_graph=not is_last)


def trial(seed, folder, order=1, checkpoint=False):
    """A program or its derivative of `order`, with three calls of it, and what those covered."""
    written = Writer(seed).program()
    program = pyir.load(saved(written, folder / "model.json"))
    for n in range(order):
        program = pyir.vjp(program, ["x", "matrix"], checkpoint=checkpoint and not n)

    numbers, calls, results = np.random.default_rng(seed), [], []
    covered = {"second_order"} if order == 2 else set()
    for least_trips in (0, 1, 2):
        arrays = [numbers.standard_normal((count, WIDTH)) for count in (VARIABLES, ROWS)]
        limits = numbers.integers(least_trips, 4, LIMITS)
        inputs = [paddle.to_tensor(x, stop_gradient=False) for x in arrays]
        machine = Eager(*inputs, paddle.to_tensor(limits))
        call, expected = [*arrays, limits], written(machine)
        for n in range(order):
            floats = [y for y in expected if y.is_floating_point()]
            seeds = [numbers.standard_normal(y.shape) for y in floats]
            call += seeds
            expected += gradients(floats, seeds, inputs, is_last=n == order - 1)
            covered |= {"nonzero_gradient"} if expected[-2].numpy().any() else set()
        calls.append(call)
        results.append([y.numpy() for y in expected])
        assert all(np.isfinite(y).all() for y in results[-1])
        covered |= {name for name, holds in vars(machine.coverage).items() if holds}
    return Trial(
        f"program {seed}", program, calls, results, normwise=range(len(results[0]))
    ), covered
