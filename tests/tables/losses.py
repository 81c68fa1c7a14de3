import numpy as np
from support import normal
from support.oracle import paddle
from support.rows import dynamic, row

F, C = paddle.nn.functional, paddle._C_ops

X, Y = normal(5, 4) * 2, normal(5, 4, seed=1)
P, Q = (1 / (1 + np.exp(-x)) for x in (X, Y))
SHARES = Q / Q.sum(1, keepdims=True)
CLASSES = np.int64([0, 3, 1, 2, 1])
WEIGHTS = np.exp(normal(4))
REDUCTIONS = ("none", "mean", "sum")


def fixed_labels(build):
    """Paddle gives labels and weights no gradient."""
    return lambda x, *others: build(x, *(y.detach() for y in others))


def cross_entropies(x, classes, shares, weights):
    return [
        F.cross_entropy(x, classes, reduction="none", ignore_index=1),
        F.cross_entropy(x, classes, weights, label_smoothing=0.125),
        F.cross_entropy(x, shares, soft_label=True, reduction="sum"),
        F.cross_entropy(x.T, classes, axis=0),
        C.cross_entropy_with_softmax(x, classes[:, None], False, True, True, -100, -1)[0].detach(),
    ]


def of_probabilities(p, classes, shares):
    return [
        F.cross_entropy(p, classes, use_softmax=False, reduction="none"),
        F.cross_entropy(p, shares, use_softmax=False, soft_label=True, reduction="none"),
    ]


def negative_likelihoods(x, classes, weights):
    return [
        *(F.nll_loss(x, classes, weights.detach(), 1, reduction) for reduction in REDUCTIONS),
        F.nll_loss(x, classes),
        F.nll_loss(x, classes * 0, ignore_index=0),
    ]


def reduced_afterwards(x, classes, weights):
    """Where it reduces, Paddle's kernel writes out of bounds at each ignored label."""
    each = F.nll_loss(x, classes, weights.detach(), 1, "none")
    counted = paddle.where(classes == 1, 0.0, weights.detach()[classes])
    return [each, each.sum() / counted.sum(), each.sum(), F.nll_loss(x, classes), x.sum() * 0]


def with_logits(x, labels, weights):
    return [
        F.binary_cross_entropy_with_logits(x, labels, reduction="none"),
        F.binary_cross_entropy_with_logits(x, labels, pos_weight=weights),
        F.sigmoid_focal_loss(x, labels),
        C.sigmoid_cross_entropy_with_logits(x, labels.round(), None, True, 0),
    ]


def divergences(x, labels):
    return [
        *(C.kldiv_loss(x, labels, how, False) for how in (*REDUCTIONS, "batchmean")),
        F.kl_div(x, labels, log_target=True),
    ]


def for_labels(x, p, q):
    return [
        *(F.binary_cross_entropy(p, q, reduction="none"), F.kl_div(x, q, "none")),
        F.binary_cross_entropy_with_logits(x, q, reduction="none"),
    ]


def for_labels_by_definition(x, p, q):
    def entropy(p):
        return -q * p.log() - (1 - q) * (1 - p).log()

    return [entropy(p), q * (q.log() - x), entropy(F.sigmoid(x))]


def composed(x, y):
    signs = y.detach().sign()
    return [
        *(F.mse_loss(x, y), F.l1_loss(x, y), F.soft_margin_loss(x, signs)),
        *(F.margin_ranking_loss(x, y, signs), F.hinge_embedding_loss(x, signs)),
        *(F.multi_label_soft_margin_loss(x, F.relu(signs)), F.cosine_similarity(x, y)),
    ]


def in_float32(x, p, labels):
    return [F.log_loss(p, labels.detach(), 0.125), C.hinge_loss(x, labels.detach().round())]


def bce_with_true_slopes(p, q):
    """Where p and its label are both 0 or both 1, Paddle's slope is 0 and not 1 or -1."""
    return C.bce_loss(p, q) + (p == q).astype(p.dtype) * (1 - 2 * q) * (p - p.detach())


ROWS = [
    row(
        "cross entropy",
        fixed_labels(cross_entropies),
        dynamic(X, 0),
        CLASSES,
        dynamic(SHARES, 0),
        dynamic(WEIGHTS),
    ),
    row("cross entropy of probabilities", fixed_labels(of_probabilities), P, CLASSES, SHARES),
    # Paddle limits each logarithm to -64 or above.
    row(
        "cross entropy of distant and impossible classes",
        lambda x, q: F.cross_entropy(x, q.detach(), soft_label=True, reduction="none"),
        np.float64([[0, -np.inf, -500]]),
        np.float64([[0.5, 0, 0.5]]),
        reference=lambda x, q: np.float64([[250]]),
        has_gradient=False,
    ),
    *(
        row(name, negative_likelihoods, x, classes, WEIGHTS, reference=reduced_afterwards)
        for name, x, classes in [
            ("nll_loss", dynamic(X, 0), CLASSES),
            (
                "nll_loss of images",
                dynamic(normal(2, 4, 3, 2), 0, 2, 3),
                np.resize(CLASSES, (2, 3, 2)),
            ),
        ]
    ),
    # Paddle's log(1 + exp(x)) is 0 far to the left.
    row("with logits", fixed_labels(with_logits), X**5, Q, WEIGHTS, normwise=True),
    row("bce_loss", fixed_labels(C.bce_loss), P, Q),
    row(
        "bce_loss at its ends",
        fixed_labels(C.bce_loss),
        np.float32([0, 0, 1, 1]),
        np.float32([0, 1, 0, 1]),
        reference=fixed_labels(bce_with_true_slopes),
    ),
    row("kldiv_loss", fixed_labels(divergences), X, np.maximum(Y, 0)),
    # Paddle also has the wrong gradient for a logit of exactly 0.
    row("gradients of labels", for_labels, X.round(), P, Q, reference=for_labels_by_definition),
    row("huber_loss", lambda x, y: [F.smooth_l1_loss(x, y, "none", d) for d in (0.5, 2.0)], X, Y),
    row(
        "label_smooth",
        fixed_labels(lambda q, prior: [F.label_smooth(q, x, 0.25) for x in (None, prior)]),
        SHARES,
        SHARES[:1],
    ),
    row("composed", composed, X, Y),
    row("identity_loss", lambda x: [C.identity_loss(x, how) for how in range(3)], X),
    row("only in float32", in_float32, *(dynamic(np.float32(x[:, :1]), 0) for x in (X, P, Q))),
]
