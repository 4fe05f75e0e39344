"""Hard matrices. Each is a function of a case and its order, and the tables sort them by use."""

import numpy as np
from residual_tools import adjoint


def random(case, n):
    return case.noise(n, n)


def hermitian(case, n):
    a = case.noise(n, n)
    return a + adjoint(a)


def definite(case, n):
    return hermitian(case, n) / n**0.5 + 8 * np.eye(n)


def phases(case, a):
    """A unitary similarity that rounds nothing."""
    units = case.rng.choice([1, -1, 1j, -1j] if case.is_complex else [1, -1], len(a))
    return units[:, None] * a * units.conj()


def with_spectrum(case, values):
    q = np.linalg.qr(case.noise(len(values), len(values)))[0]
    a = q * values @ adjoint(q)
    return (a + adjoint(a)) / 2


def scaled(make, single, double):
    return lambda case, n: make(case, n) * 2.0 ** case.by_precision(single, double)


def scales(make):
    """Just inside what the GPU is offered, and near the ends of the type's range."""
    return {
        "large": scaled(make, 38, 440),
        "small": scaled(make, -38, -440),
        "huge": scaled(make, 90, 900),
        "tiny": scaled(make, -90, -900),
    }


def graded(make, rows, columns, single, double):
    def grade(case, n):
        d = np.logspace(0, -case.by_precision(single, double), n)
        return make(case, n) * np.outer(d**rows, d**columns)

    return grade


def underflowing(case):
    """Its square is subnormal."""
    return float(case.limits.tiny) ** 0.5 * float(case.limits.eps) ** 0.45


def vandermonde(case, n):
    """No power comes near underflow, since OpenBLAS's getrf mistakes a subnormal pivot."""
    least = max(0.5, float(case.limits.tiny) ** (0.5 / n))
    return np.vander(np.linspace(least, 1, n))


def blocks(n):
    block = 3 * np.arange(n) // n
    return block, block[:, None] == block


def weakly_coupled_blocks(case, n):
    return definite(case, n) * np.where(blocks(n)[1], 1, underflowing(case))


def nearly_diagonal(case, n):
    return np.diag(np.linspace(-1, 1, n)) + underflowing(case) * hermitian(case, n)


def tiny_block(case, n):
    block, is_inside = blocks(n)
    return hermitian(case, n) * is_inside * np.where(block == 1, 3 * underflowing(case), 1)


def low_rank(case, n):
    """The covariance of a few sparse vectors with entries of all sizes."""
    x = case.noise(n, 2) * 10 ** case.rng.uniform(-7, 0, (n, 1)) * (case.rng.random((n, 1)) < 0.6)
    a = x @ adjoint(x)
    return (a + adjoint(a)) / 2


def clustered(case, n):
    return with_spectrum(
        case, 1 + np.arange(n) % 3 + case.rng.random(n) * 30 * float(case.limits.eps)
    )


def ill_conditioned(case, n):
    return with_spectrum(case, np.logspace(0, case.by_precision(-3, -11), n))


def smooth_kernel(case, n):
    """All of its terms have one sign, so their roundings do not cancel."""
    x = np.linspace(0, 3, n)
    return np.exp(-((x[:, None] - x) ** 2)) + case.by_precision(1e-2, 1e-10) * np.eye(n)


def glued_wilkinson(case, n):
    place = np.arange(n) % 11
    links = np.diag(np.where(place[1:] == 0, float(case.limits.eps) ** 0.5, 1), 1)
    return phases(case, np.diag(abs(place - 5.0)) + links + links.T)


def sparse_graph(case, n):
    edges = np.tril(case.rng.random((n, n)) < 1.5 / n, -1) * 1.0
    edges += edges.T
    return phases(case, np.diag(edges.sum(0)) - edges)


def growing(case, n):
    """Partial pivoting lets its last column double, twenty times."""
    a = np.eye(n) - np.tri(n, k=-1) * (np.arange(n) < 20)
    a[:, -1] += case.rng.uniform(0.5, 1, n)
    return a


def defective(case, n):
    """Jordan blocks of order 3, in another basis."""
    q = np.linalg.qr(case.noise(n, n))[0]
    return q @ (np.diag(np.arange(n) // 3) + np.diag(np.arange(1, n) % 3 > 0, 1)) @ adjoint(q)


def reducible(case, n):
    """Triangular but for a block in the middle, and shuffled."""
    order, middle = case.rng.permutation(n), blocks(n)[0] == 1
    mask = np.tri(n, dtype=bool).T | np.outer(middle, middle)
    return (random(case, n) * mask)[order][:, order]


SHARED = {
    "weakly coupled blocks": weakly_coupled_blocks,
    "clustered": clustered,
    "ill-conditioned": ill_conditioned,
    "smooth kernel": smooth_kernel,
    "identity": lambda case, n: np.eye(n),
}
DEFINITE = {
    "random": definite,
    "graded": graded(definite, 1, 1, 2, 6),
    "steeply graded": graded(definite, 1, 1, 12, 120),
    **SHARED,
    **scales(definite),
}
INVERTIBLE = {
    "random": random,
    "graded rows": graded(random, 1, 0, 2, 9),
    "graded columns": graded(random, 0, 1, 2, 9),
    "steeply graded": graded(random, 1, 1, 6, 60),
    "permutation": lambda case, n: phases(case, case.rng.permutation(np.eye(n))),
    "growing": growing,
    **SHARED,
    **scales(random),
}
SINGULAR = {
    "low rank": low_rank,
    "ones": lambda case, n: np.ones((n, n)),
    "zero": lambda case, n: np.zeros((n, n)),
}
GENERAL = {
    **INVERTIBLE,
    **SINGULAR,
    "ties": lambda case, n: case.rng.choice([-1.0, 1.0], (n, n)),
    "repeated columns": lambda case, n: random(case, n)[:, case.rng.integers(0, 1 + n // 8, n)],
    "zero columns": lambda case, n: random(case, n) * (np.arange(n) % 5 != 3),
    "Vandermonde": vandermonde,
    "steep columns": graded(random, 0, 1, 12, 130),
    "nearly triangular": lambda case, n: (
        definite(case, n) * np.where(np.tri(n, k=-1), underflowing(case), 1)
    ),
}
HERMITIAN = {
    "random": hermitian,
    "graded": graded(hermitian, 1, 1, 21, 160),
    "graded upwards": lambda case, n: graded(hermitian, 1, 1, 21, 160)(case, n)[::-1, ::-1],
    "nearly diagonal": nearly_diagonal,
    "tiny block": tiny_block,
    "glued Wilkinson": glued_wilkinson,
    "sparse graph": sparse_graph,
    "projector": lambda case, n: with_spectrum(case, np.arange(n) % 2),
    **SHARED,
    **SINGULAR,
    **scales(hermitian),
}
NONSYMMETRIC = {
    "random": random,
    "graded": graded(random, 1, 1, 2, 9),
    "unbalanced": graded(random, 1, -1, 4, 30),
    "defective": defective,
    "Jordan block": lambda case, n: np.eye(n) + np.eye(n, k=1),
    "reducible": reducible,
    "skew": lambda case, n: (lambda a: a - adjoint(a))(random(case, n)),
    "cyclic": lambda case, n: np.roll(np.eye(n), 1, 0),
    "clustered": clustered,
    "identity": SHARED["identity"],
    **SINGULAR,
    **scales(random),
}
# A product's other factor has the same scale, so the extremes would overflow.
FACTORS = {
    name: GENERAL[name]
    for name in ("random", "steeply graded", "smooth kernel", "low rank", "large", "small")
}
