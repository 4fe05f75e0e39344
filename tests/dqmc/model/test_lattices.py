"""Classes, k-points, links and bonds, against brute force."""

import itertools

import numpy as np
import pytest
from lattice_tools import (
    EXAMPLES,
    class_means,
    free_green,
    hopping,
    load,
    pair_tables,
    transform,
    write,
    write_geometry,
)
from numpy.testing import assert_allclose

# Sites, neighbours of site 0, classes of pairs, and whether the lattice is bipartite.
KNOWN = {
    "antiperiodic": (36, 4, 16, True),
    "bilayer": (32, 5, 18, True),
    "cooling": (64, 4, 15, True),
    "cubic": (64, 6, 10, True),
    "ground_state": (16, 4, 6, True),
    "honeycomb": (18, 3, 6, True),
    "lieb": (48, 4, 24, True),
    "pairing": (36, 4, 10, True),
    "small": (16, 4, 6, True),
    "square": (64, 4, 15, True),
    "square_tp": (36, 8, 10, False),
    "tilted": (10, 4, 4, True),
    "triangular": (36, 6, 7, False),
}


def check_pairs(shown):
    classes, signs = pair_tables(shown)
    assert (classes == classes.T).all()
    assert (signs == signs.T).all()
    assert list(np.bincount(classes.ravel())) == [named["size"] for named in shown["classes"]]
    for spin in range(2):
        green = free_green(shown, spin)
        assert_allclose(signs * class_means(shown, green)[classes], green, atol=1e-12)
    positions = np.array(shown["positions"])
    for index, first in zip(*np.unique(classes, return_index=True), strict=True):
        i, j = divmod(first, shown["sites"])
        named = shown["classes"][index]
        assert (named["from"], named["to"]) == (i, j % shown["orbitals"])
        assert_allclose(named["offset"], positions[j] - positions[i], atol=1e-12)
        assert signs[i, j] >= 0


def check_grids(shown):
    classes, signs = pair_tables(shown)
    for grid, factor in zip(shown["grids"], (signs, 1), strict=True):
        for points in grid:
            expected = transform(shown, factor * np.cos(classes), points["points"][0])
            assert_allclose(np.dot(points["transform"], [1, 1j]), expected.ravel(), atol=1e-9)
    # The bands, taken once for each class of k, are the cluster's whole spectrum.
    matrix = hopping(shown) - np.diag(shown["mu"][0])
    bands = []
    for points in shown["grids"][0]:
        levels = [np.linalg.eigvalsh(transform(shown, matrix, k)) for k in points["points"]]
        assert_allclose(levels, [levels[0]] * len(levels), atol=1e-8)
        bands += levels
    assert_allclose(np.sort(bands, axis=None), np.linalg.eigvalsh(matrix), atol=1e-8)


def check(shown):
    check_pairs(shown)
    check_grids(shown)
    summed = np.zeros((shown["sites"],) * 2)
    for start, end, t, _ in shown["links"]:
        summed[start, end] -= t[0]
    assert_allclose(summed + summed.T, hopping(shown), atol=1e-14)
    if shown["sides"]:
        assert not hopping(shown)[np.outer(shown["sides"], shown["sides"]) != -1].any()


def test_every_example_is_known():
    assert {path.stem for path in EXAMPLES.glob("*.in")} == set(KNOWN)


@pytest.mark.parametrize("name", KNOWN)
def test_example(name):
    shown = load(EXAMPLES / f"{name}.in")
    neighbours = np.count_nonzero(hopping(shown)[0])
    assert (shown["sites"], neighbours, shown["class_count"], bool(shown["sides"])) == KNOWN[name]
    assert len(shown["notes"]) == (name == "antiperiodic")  # which loses the quarter turn
    if shown["sides"] and shown["phases"]:
        assert shown["phases"] == shown["sides"]
    check(shown)


@pytest.mark.parametrize("name", ["honeycomb", "triangular", "lieb", "tilted", "cubic", "small"])
@pytest.mark.parametrize("twist", ["1,0", "1,1,1"])
def test_twisted_example(name, twist):
    check(load(EXAMPLES / f"{name}.in", f"bcond={twist}", "mu=0.3"))


@pytest.mark.parametrize(("nx", "ny"), [(1, 1), (2, 1), (1, 5), (2, 2), (4, 2), (3, 3), (6, 4)])
def test_rectangle(tmp_path, nx, ny):
    shown = load(write(tmp_path / "a.in", f"nx={nx}\nny={ny}\ntp=0.3\nt_dn=0.5\nmu=0.2"))
    check(shown)
    assert shown["shared"] == (nx * ny == 1)
    assert bool(shown["phases"]) == ((nx, ny) not in [(1, 5), (3, 3)])


def test_an_antiperiodic_ring_has_half_integer_momenta(tmp_path):
    shown = load(write(tmp_path / "a.in", "nx=6\nny=1\nbcond=1"))
    momenta = np.pi * np.arange(1, 12, 2) / 6
    assert_allclose(np.linalg.eigvalsh(hopping(shown)), np.sort(-2 * np.cos(momenta)), atol=1e-14)
    assert list(pair_tables(shown)[1][0]) == [1, 1, 1, 0, -1, -1]
    along_x = next(bond for bond in shown["bonds"] if bond["offset"] == [1, 0, 0])
    assert along_x["places"][4:] == [[4, 5, 1], [5, 0, -1]]


@pytest.mark.parametrize("seed", range(12))
def test_random_supercell(tmp_path, seed):
    random = np.random.default_rng(seed)
    name, old = [("honeycomb", "3  0\n0  3"), ("cubic", "4  0  0\n0  4  0\n0  0  4")][seed % 2]
    dimensions = 2 + seed % 2
    vectors = np.zeros((dimensions, dimensions))
    while not 1.5 < abs(np.linalg.det(vectors)) < 30:
        vectors = random.integers(-4, 5, vectors.shape)
    rows = "\n".join(" ".join(map(str, row)) for row in vectors)
    text = (EXAMPLES / f"{name}.geom").read_text().replace(old, rows)
    twist = ",".join(map(str, random.integers(0, 2, dimensions)))
    shown = load(write_geometry(tmp_path, text), f"bcond={twist}", "mu=0.3")
    assert shown["sites"] == shown["orbitals"] * round(abs(np.linalg.det(vectors)))
    check(shown)


def test_distances_are_the_shortest():
    shown = load(EXAMPLES / "tilted.in")
    assert_allclose(sorted(named["distance"] ** 2 for named in shown["classes"]), [0, 1, 2, 5])


def test_energies_and_u_go_by_site():
    shown = load(EXAMPLES / "bilayer.in", "mu_up=0.25")
    assert shown["u"] == [4, 0] * 16
    assert shown["mu"] == [[0.25, -0.25] * 16, [0, -0.5] * 16]
    assert (hopping(shown)[0, 1], shown["extent"]) == (-0.6, [4, 4, 1])


def test_waves_have_unit_length():
    shown = load(EXAMPLES / "pairing.in")
    assert [bond["label"] for bond in shown["bonds"]] == [1, 2, -2, 3, -3]
    assert shown["bonds"][4]["places"][0] == [0, 30, 1]
    assert_allclose(dict(shown["waves"])["d"], [0, 0.5, 0.5, -0.5, -0.5])


def test_without_waves_symmetry_completes_the_bonds(tmp_path):
    text = (EXAMPLES / "pairing.geom").read_text().split("#BONDS")[0] + "#BONDS\n0 0 1 1 0"
    shown = load(write_geometry(tmp_path, text))
    offsets = sorted(tuple(bond["offset"][:2]) for bond in shown["bonds"])
    assert offsets == list(itertools.product((-1, 1), repeat=2))
    assert not shown["waves"]


def test_a_cluster_without_periodic_directions(tmp_path):
    text = "#NDIM\n0\n#PRIM\n#SUPER\n#ORB\na 0 0 0\na 1 0 0\na 2 0 0\n#HAMILT\n"
    shown = load(
        write_geometry(tmp_path, text + "0 1 1 0 0 1 1 0\n1 2 1 0 0 1 1 0\n#SYMM\ni 1 0 0")
    )
    assert shown["class_count"] == 4
    check(shown)
