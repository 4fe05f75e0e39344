"""Exact solutions of a model that show_input has printed.

Each gives its correlations at every slice of the window, with the first operator at the later time.
Those of two sites are indexed [slice, i, j]. A bilinear is sum A[spin][i, j] c+_i c_j, and a pair
field is sum V[i, j] c_i,up c_j,down.
"""

import numpy as np
from lattice_tools import hopping
from scipy import sparse

UP, DOWN = SPINS = (0, 1)


def one_particle(shown, spin):
    return hopping(shown, spin) - np.diag(shown["mu"][spin])


def window(shown):
    return shown["slices"] - 2 * shown["projection"]


class Free:
    """U = 0, in closed form. There is no Trotter error. A projector needs closed shells."""

    def __init__(self, shown):
        tau = shown["dtau"] * np.arange(window(shown) + 1)[:, None, None]
        self.forward, self.holes = [], []  # the latter is <c+_i(tau) c_j>
        for spin in SPINS:
            energies, states = np.linalg.eigh(one_particle(shown, spin))
            weights = np.exp(-tau * energies - np.logaddexp(0, -tau[-1] * energies))
            of_holes = weights[::-1]
            if shown["projection"]:
                filled = np.arange(len(energies)) < shown["particles"][spin]
                weights, of_holes = (
                    np.exp(-tau * energies) * ~filled,
                    np.exp(tau * energies) * filled,
                )
            self.forward.append(states * weights @ states.conj().T)
            self.holes.append(states.conj() * of_holes @ states.T)

    def hole(self, spin):
        return self.holes[spin]

    def green(self, spin):
        return self.forward[spin]

    def densities(self, first, second):
        means = np.outer(np.diag(self.holes[first][0]), np.diag(self.holes[second][0]))
        return means + (first == second) * self.holes[first] * self.forward[first]

    def spin_xx(self):
        return self.holes[UP] * self.forward[DOWN] + self.holes[DOWN] * self.forward[UP]

    def pair(self):
        return self.forward[UP] * self.forward[DOWN]

    def pair_fields(self, first, second):
        return np.sum((self.forward[UP] @ second) * (first @ self.forward[DOWN]), (1, 2))

    def bilinear(self, matrices):
        """With its own adjoint."""
        mean = sum(np.sum(a * holes[0]) for a, holes in zip(matrices, self.holes, strict=True))
        return abs(mean) ** 2 + sum(
            np.sum((a @ green @ a.conj().T).real * holes, (1, 2))
            for a, green, holes in zip(matrices, self.forward, self.holes, strict=True)
        )


def annihilators(count):
    """Jordan and Wigner's, on all 2^count states."""
    states = np.arange(1 << count)
    parity, found = np.ones(len(states)), []
    for mode in range(count):
        full = states[states >> mode & 1 == 1]
        shape = (len(states),) * 2
        found.append(sparse.csr_matrix((parity[full], (full ^ 1 << mode, full)), shape))
        parity[full] *= -1
    return found


class Diagonalised:
    """Tr[T^(L - l) A T^l B] / Tr T^L in the whole Fock space, which suits up to five sites.

    T = exp(-dtau K / 2) exp(-dtau V) exp(-dtau K / 2) is symmetric. QUEST's exp(-dtau V)
    exp(-dtau K) is similar to it, so the same eigenvalues serve, with other eigenvectors. A
    projector keeps only the leading one among those with its numbers of particles.
    """

    def __init__(self, shown, symmetric):
        sites, dtau = shown["sites"], shown["dtau"]
        modes = annihilators(2 * sites)
        self.c = [modes[:sites], modes[sites:]]
        self.n = [[c.T @ c for c in spin] for spin in self.c]
        kinetic = self.one_body([one_particle(shown, spin) for spin in SPINS])
        up, down = (np.array([n.diagonal() for n in spin]) - 0.5 for spin in self.n)
        levels, basis = np.linalg.eigh(kinetic.toarray())
        half, undo = (basis * np.exp(way * dtau / 2 * levels) @ basis.conj().T for way in (-1, 1))
        transfer = half * np.exp(-dtau * (shown["u"] @ (up * down))) @ half
        values, vectors = np.linalg.eigh(transfer)
        if shown["projection"]:
            counts = np.transpose([up.sum(0), down.sum(0)]) + sites / 2
            inside = np.all(counts == shown["particles"], 1)
            parts = [np.linalg.eigh(transfer[at][:, at]) for at in (inside, ~inside)]
            values = np.concatenate([part[0] for part in parts])
            vectors = np.hstack(
                [
                    np.eye(len(values))[:, at] @ v
                    for at, (_, v) in zip((inside, ~inside), parts, strict=True)
                ]
            )
            ground = inside.sum() - 1
        self.left = vectors.conj().T if symmetric else vectors.conj().T @ half
        self.right = vectors if symmetric else undo @ vectors
        self.powers = (values / values.max()) ** np.arange(window(shown) + 1)[:, None]
        self.others = self.powers[::-1]
        if shown["projection"]:
            self.others = (np.arange(len(values)) == ground) / self.powers

    def one_body(self, matrices):
        return sum(
            a[i, j] * c[i].T @ c[j]
            for a, c in zip(matrices, self.c, strict=True)
            for i, j in np.ndindex(a.shape)
        )

    def correlate(self, late, early):
        """With the adjoints of the early operators."""
        late = [self.left @ (a @ self.right) for a in late]
        early = [(self.left @ (b.conj().T @ self.right)).T for b in early]
        traces = [[np.sum(self.others @ (a * b) * self.powers, 1) for b in early] for a in late]
        return np.moveaxis(traces, 2, 0) / self.others[0].sum()

    def green(self, spin):
        return self.correlate(self.c[spin], self.c[spin])

    def hole(self, spin):
        creators = [c.T for c in self.c[spin]]
        return self.correlate(creators, creators)

    def densities(self, first, second):
        return self.correlate(self.n[first], self.n[second])

    def spin_xx(self):
        moments = [up.T @ down + down.T @ up for up, down in zip(*self.c, strict=True)]
        return self.correlate(moments, moments)

    def pair(self):
        pairs = [up @ down for up, down in zip(*self.c, strict=True)]
        return self.correlate(pairs, pairs)

    def pair_fields(self, *matrices):
        fields = [
            [sum(v[i, j] * self.c[UP][i] @ self.c[DOWN][j] for i, j in np.ndindex(v.shape))]
            for v in matrices
        ]
        return self.correlate(*fields)[:, 0, 0]

    def bilinear(self, matrices):
        operator = [self.one_body(matrices)]
        return self.correlate(operator, operator)[:, 0, 0]


def hops_in_sector(sites, count):
    """c+_i c_j on `count` particles of one spin, indexed [i, j, row, column]."""
    kept = [state for state in range(1 << sites) if state.bit_count() == count]
    modes = [c[:, kept].toarray() for c in annihilators(sites)]
    return np.array([[a.T @ b for b in modes] for a in modes])


class BySector:
    """As Diagonalised, but at equal times alone, and for one N up and N down at a time. That suits
    up to seven sites."""

    def __init__(self, shown, symmetric):
        sites = shown["sites"]
        hops = [hops_in_sector(sites, count) for count in range(sites + 1)]
        sectors = [self.solve(shown, symmetric, up, down) for up in hops for down in hops]
        logarithms = np.array([sector[0] for sector in sectors])
        weights = np.exp(logarithms - np.logaddexp.reduce(logarithms))
        # <c+_i c_j> and <n_i n_j> of each spin, and <(c+_i c_j)up (c+_k c_l)down>.
        self.single, self.same, self.both = (
            np.tensordot(weights, [sector[k] for sector in sectors], 1) for k in (1, 2, 3)
        )

    @staticmethod
    def solve(shown, symmetric, *hops):
        dtau = shown["dtau"]
        kinetic = [np.linalg.eigh(np.tensordot(one_particle(shown, s), hops[s])) for s in SPINS]
        half, undo = (
            np.kron(
                *(basis * np.exp(way * dtau / 2 * levels) @ basis.T for levels, basis in kinetic)
            )
            for way in (-1, 1)
        )
        n = [np.einsum("iiaa->ia", spin) for spin in hops]
        potential = np.einsum("i,ia,ib->ab", shown["u"], n[UP] - 0.5, n[DOWN] - 0.5).ravel()
        values, vectors = np.linalg.eigh(half * np.exp(-dtau * potential) @ half)
        powers = (values / values[-1]) ** shown["slices"]
        rho = vectors * (powers / powers.sum()) @ vectors.T
        rho = (rho if symmetric else undo @ rho @ half).reshape([len(spin[0]) for spin in n] * 2)
        own = np.einsum("abcb->ac", rho), np.einsum("abad->bd", rho)
        return (
            shown["slices"] * np.log(values[-1]) + np.log(powers.sum()),
            [np.einsum("ac,ijca->ij", own[s], hops[s]) for s in SPINS],
            [n[s] * np.diag(own[s]) @ n[s].T for s in SPINS],
            np.einsum("abcd,ijca,kldb->ijkl", rho, *hops, optimize=True),
        )

    def green(self, spin):
        return (np.eye(len(self.both)) - self.single[spin].T)[None]

    def densities(self, first, second):
        if first == second:
            return self.same[first][None]
        return np.einsum("iijj->ij" if first == UP else "iijj->ji", self.both)[None]

    def spin_xx(self):
        exchange = np.einsum("ijji->ij", self.both)
        return (np.diag(np.einsum("sii->i", self.single)) - exchange - exchange.T)[None]

    def pair(self):
        holes = np.diag(1 - np.einsum("sii->i", self.single))
        return (holes + np.einsum("jiji->ij", self.both))[None]
