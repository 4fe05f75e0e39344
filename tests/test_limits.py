"""Input past each stated limit is refused by name, within 256 MiB and 5 s of processor time."""

import subprocess

import pytest


def geometry(cells=4, orbitals=1, rows=1, more=""):
    sites = "".join(f"s{i} 0 0 {i}\n" for i in range(orbitals))
    hops = "0 0 1 0 0 1 1 0\n" * rows
    return f"#NDIM\n1\n#PRIM\n1\n#SUPER\n{cells}\n#ORB\n{sites}#HAMILT\n{hops}{more}#END\n"


BOND = "0 0 1 0 0\n"
DQMC = {
    "sites": ("nx = 100000\nny = 100000", "16384"),
    "slices": ("L = 100001", "100000"),
    "bins": ("nbin = 10001", "10000"),
    "energy": ("U = 1.1e6", "limit"),
    "bytes": ("#" * (4 << 20) + "\nnx = 4", "4 MiB"),
    "memory": ("nx = 48\nny = 48\nL = 100000", "memory"),
    "largest lattice": ("nx = 128\nny = 128\nU = 4\nL = 100000", "too large for memory"),
    "cells": (geometry(cells=10**9), "16384"),
    "orbitals": (geometry(cells=1, orbitals=4097), "limit"),
    "many orbitals": (geometry(cells=1, orbitals=200000), "limit"),
    "hops": (geometry(cells=16384, rows=65), "limit"),
    "symmetries": (geometry(more="#SYMM\n" + "i 0 0 0\n" * 65), "64"),
    "bonds": (geometry(more="#BONDS\n" + BOND * 129), "128"),
    "waves": (geometry(more=f"#BONDS\n{BOND}#PAIR\n1\n" + "s 1\n" * 257), "limit"),
}
JSON = {
    "nesting": ("[" * 100000, "depth"),
    "bytes": ("[" + "0," * (5 << 20), "limit"),
}
READERS = {
    "dqmc": ["dqmc"],
    "report": ["report", "--html=page.html"],
    "profile": ["explain", "dgemm", "9", "9", "9", "--profile"],
}


def refusal(build, folder, *words, most_bytes=256 << 20):
    command = build / "bin/breakeven"
    caps = ["--cpu=5"]
    # AddressSanitizer reserves terabytes.
    if b"libasan" not in command.read_bytes():
        caps.append(f"--as={most_bytes}")
    done = subprocess.run(
        ["prlimit", *caps, command, *words], cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 2, done.stderr
    return done.stderr.splitlines()[-1]


@pytest.mark.parametrize("case", DQMC)
def test_the_simulators_input(build, tmp_path, case):
    text, cause = DQMC[case]
    (tmp_path / "a.geom").write_text(text)
    (tmp_path / "a.in").write_text("gfile = a.geom" if text.startswith("#NDIM") else text)
    assert cause in refusal(build, tmp_path, "dqmc", "a.in")


def test_a_lattice_is_refused_before_its_pairs_are_listed(build, tmp_path):
    (tmp_path / "a.in").write_text(DQMC["largest lattice"][0])
    assert "with one walker" in refusal(build, tmp_path, "dqmc", "a.in", most_bytes=4 << 30)


@pytest.mark.parametrize("limit", ["as", "data"])
def test_under_any_ulimit_a_simulation_finishes_or_is_refused(build, tmp_path, limit):
    """OpenBLAS spins where it cannot map a buffer, and each thread needs one."""
    command = build / "bin/breakeven"
    if b"san.so" in command.read_bytes():
        pytest.skip("a sanitizer reserves terabytes")
    (tmp_path / "a.in").write_text("nx = 6\nny = 6\nU = 4\nL = 4\nnwarm = 2\nnpass = 20\ntausk = 1")
    statuses = set()
    for mebibytes in [*range(100, 400, 25), 600, 1000]:
        caps = ["prlimit", "--cpu=5", f"--{limit}={mebibytes << 20}"]
        words = [*caps, command, "dqmc", "a.in", "--device=cpu", "--walkers=4"]
        done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True)
        statuses.add(done.returncode)
        assert done.returncode == 0 or "memory" in done.stderr
    assert statuses == {0, 2}


@pytest.mark.parametrize("reader", ["report", "profile"])
@pytest.mark.parametrize("case", JSON)
def test_json(build, tmp_path, reader, case):
    text, cause = JSON[case]
    (tmp_path / "a.json").write_text(text)
    assert cause in refusal(build, tmp_path, *READERS[reader], "./a.json")


@pytest.mark.parametrize("reader", READERS)
def test_a_file_without_end(build, tmp_path, reader):
    assert "/dev/zero" in refusal(build, tmp_path, *READERS[reader], "/dev/zero")
